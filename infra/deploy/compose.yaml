# One Kafka, one ClickHouse and a service for each stage. See docs/deployment.md.
name: tidecrawl

x-stage: &stage
  build:
    context: ../..
    dockerfile: infra/deploy/Dockerfile
  init: true
  restart: unless-stopped
  # The supervisor gives a stage 40 seconds to deliver what it holds.
  stop_grace_period: 45s
  # Anonymous, so that each replica has its own. All that is in it can be rebuilt from Kafka.
  volumes: [/data]
  ulimits:
    nofile: {soft: 65536, hard: 65536}
  depends_on:
    kafka: {condition: service_healthy}
    clickhouse: {condition: service_healthy}
  environment: &settings
    TIDECRAWL_KAFKA__SERVERS: kafka:19092
    TIDECRAWL_CLICKHOUSE__URL: http://clickhouse:8123
    TIDECRAWL_CLICKHOUSE__USERNAME: tidecrawl
    TIDECRAWL_CLICKHOUSE__PASSWORD: ${CLICKHOUSE_PASSWORD:?choose a password for ClickHouse}
    TIDECRAWL_FETCH__USER_AGENT: ${CRAWLER_USER_AGENT:-tidecrawl/0.1}

services:
  gate:
    <<: *stage
    command: [run, gate]
  fetch:
    <<: *stage
    command: [run, fetch]
  spider:
    <<: *stage
    command: [run, spider]
  extract:
    <<: *stage
    command: [run, extract]
  render:
    <<: *stage
    command: [run, render]
    build:
      context: ../..
      dockerfile: infra/deploy/Dockerfile
      args: {BROWSER: "1"}
    # Docker's default profile forbids the namespaces that Chromium's own sandbox is made of.
    security_opt: ["seccomp=unconfined"]
  parse:
    <<: *stage
    command: [run, parse]
  judge:
    <<: *stage
    command: [run, judge]
  sink:
    <<: *stage
    command: [run, sink]
  console:
    <<: *stage
    command: [run, console]
    ports: ["127.0.0.1:8417:8417"]
    healthcheck: {disable: true}  # the image's asks the stages, and this service runs none
    environment:
      <<: *settings
      TIDECRAWL_CONSOLE__ADDRESS: 0.0.0.0
      TIDECRAWL_CONSOLE__TOKEN: ${CONSOLE_TOKEN:?choose a token for the console, of 16 characters or more}

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./grafana:/etc/grafana/provisioning:ro"]
    depends_on:
      clickhouse: {condition: service_healthy}
    environment:
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource
      GF_SECURITY_ADMIN_PASSWORD: ${CONSOLE_TOKEN:?choose a token for the console, of 16 characters or more}
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose a password for ClickHouse}

  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    stop_grace_period: 45s
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: dGlkZWNyYXdsLWxvY2FsMQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:19093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      # Without this the image writes outside the volume.
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # A year. At the default of a week, a crawl that was stopped for longer would forget its place.
      KAFKA_OFFSETS_RETENTION_MINUTES: 525600
      # With no replica, only the disk survives a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MS: 1000
      KAFKA_LOG_FLUSH_SCHEDULER_INTERVAL_MS: 1000
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 20s
      timeout: 20s
      retries: 5
      start_period: 60s

  clickhouse:
    image: clickhouse/clickhouse-server:26.8.36.3
    restart: unless-stopped
    stop_grace_period: 45s
    ports: ["127.0.0.1:8123:8123"]
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits:
      nofile: {soft: 262144, hard: 262144}
    environment:
      CLICKHOUSE_USER: tidecrawl
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose a password for ClickHouse}
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 10s
      timeout: 5s
      retries: 5
      start_period: 60s

volumes:
  kafka:
  clickhouse:
