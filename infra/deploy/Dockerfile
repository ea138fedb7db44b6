# From the repository's root: docker build -f infra/deploy/Dockerfile -t tidecrawl .
# The image has no Java, so it needs a Kafka of yours: set TIDECRAWL_KAFKA__SERVERS.
# --build-arg BROWSER=1 adds Chromium, for the render stage.
FROM python:3.11-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY agents agents
COPY console console
COPY infra infra
COPY library library
COPY schemas schemas
COPY streams streams
ARG BROWSER=
RUN python -m venv /opt/tidecrawl \
    && /opt/tidecrawl/bin/pip install --no-cache-dir -c constraints.txt ".[images${BROWSER:+,render}]"

FROM python:3.11-slim-bookworm
ARG BROWSER=
RUN [ -z "$BROWSER" ] || (apt-get update && apt-get install -y --no-install-recommends chromium chromium-sandbox \
    && rm -r /var/lib/apt/lists/*)
RUN useradd --uid 10001 --create-home tidecrawl && install -d -m 700 -o tidecrawl -g tidecrawl /data
COPY --from=build /opt/tidecrawl /opt/tidecrawl
COPY infra/deploy/healthcheck.py /opt/tidecrawl/healthcheck.py
ENV PATH=/opt/tidecrawl/bin:$PATH \
    TIDECRAWL_DATA=/data \
    TIDECRAWL_MONITOR__PORT=9400 \
    TIDECRAWL_MONITOR__ADDRESS=0.0.0.0
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 9400-9408
HEALTHCHECK --interval=30s --timeout=20s --start-period=60s --retries=3 \
    CMD ["python", "/opt/tidecrawl/healthcheck.py"]
ENTRYPOINT ["tidecrawl"]
CMD ["run"]
