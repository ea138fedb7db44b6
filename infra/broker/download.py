"""The one-time downloads: Kafka's jars through Maven, and Java and Maven from conda-forge.

The caller holds the cache folder's lock. Nothing counts as downloaded until it is whole.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.sax.saxutils import escape

from ...schemas.errors import ServiceError, SettingError
from .trust import PASSWORD, trust_store

KAFKA_VERSION = "4.3.2"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
COMPLETE_MARKER = ".whole"
OFFLINE_ADVICE = (
    "Behind a proxy, set HTTPS_PROXY. Offline, copy the cache folder from another machine, "
    "set local.kafka_home to an unpacked Kafka 4 release, or name a broker with --kafka."
)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def install_tool(spec: str, prefix: Path, *, dependencies: bool = True) -> None:
    """Install a conda-forge package. Its files name their prefix, so a marker stands in for a rename."""
    if (prefix / COMPLETE_MARKER).exists():
        return
    import rattler  # a large native library, which only a first download needs

    packages = prefix.with_name("conda-packages")

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=packages / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        if not dependencies:
            records = [record for record in records if record.name.normalized == spec.partition("=")[0]]
        say(f"  {sum(record.size or 0 for record in records) / 1e6:.0f} MB")
        await rattler.install(records, prefix, cache_dir=packages, show_progress=sys.stderr.isatty())

    say(f"Downloading {spec} from conda-forge into {prefix} (once)")
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        # A thread of its own, because the caller may be inside an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors share no base class
        raise ServiceError(
            f"Could not install {spec} from conda-forge: {error}\n"
            f"Install Java 17+ and Maven with your package manager, or try again. {OFFLINE_ADVICE}"
        ) from error
    (prefix / COMPLETE_MARKER).touch()
    shutil.rmtree(packages, ignore_errors=True)


def maven_proxy_settings(environment: Mapping[str, str]) -> str:
    """HTTPS_PROXY and NO_PROXY as a Maven settings file, since Maven reads neither. Empty if unset."""
    proxy = environment.get("https_proxy") or environment.get("HTTPS_PROXY")
    if not proxy:
        return ""
    try:
        url = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        port = url.port or 80
        if url.scheme != "http" or not url.hostname:
            raise ValueError
    except ValueError:
        raise SettingError("HTTPS_PROXY must look like http://user:password@host:port") from None
    direct = environment.get("no_proxy") or environment.get("NO_PROXY") or ""
    names = [name.lstrip("*.") or "*" for name in direct.replace(",", " ").split()]
    fields = {
        "id": "environment",
        "protocol": "http",
        "host": url.hostname,
        "port": str(port),
        "username": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "nonProxyHosts": "|".join(f"{name}|*.{name}" for name in names),
    }
    body = "".join(f"<{key}>{escape(value)}</{key}>" for key, value in fields.items() if value)
    return f"<settings><proxies><proxy>{body}</proxy></proxies></settings>"


def download_kafka(maven: Path, environment: dict[str, str], authorities: list[bytes], target: Path) -> None:
    """Resolve the broker's jars into the folder `target`. Any `authorities` replace Java's own."""
    say(f"Downloading Apache Kafka {KAFKA_VERSION} with Maven into {target} (once)")
    # Kept after a failure, so that the next attempt resumes.
    repository = target.with_name("maven-repository")
    for stale in target.parent.glob("partial-*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="partial-", dir=target.parent) as name:
        work = Path(name)
        shutil.copy(Path(__file__).with_name("pom.xml"), work)
        command = [str(maven), "--batch-mode", "--strict-checksums", "--update-snapshots", COPY_JARS]
        command += [f"-Dkafka.version={KAFKA_VERSION}", f"-Dmaven.repo.local={repository}"]
        command += ["-DincludeScope=runtime", "-DoutputDirectory=libs"]
        if proxy := maven_proxy_settings(environment):
            (work / "proxy.xml").write_text(proxy, encoding="utf-8")
            # Maven merges a user and a global file: take the place that hides no mirror of the user's.
            users_own = os.path.exists(os.path.expanduser("~/.m2/settings.xml"))
            command += ["--global-settings" if users_own else "--settings", "proxy.xml"]
        if authorities:
            (work / "trust.jks").write_bytes(trust_store(authorities))
            trust = f"-Djavax.net.ssl.trustStore=trust.jks -Djavax.net.ssl.trustStorePassword={PASSWORD}"
            environment = {**environment, "MAVEN_OPTS": f"{trust} {environment.get('MAVEN_OPTS', '')}"}
        _run_maven(command, work, environment)
        for jar in (work / "libs").iterdir():
            with jar.open("rb") as file:
                os.fsync(file.fileno())
        shutil.rmtree(target, ignore_errors=True)
        (work / "libs").rename(target)
    shutil.rmtree(repository, ignore_errors=True)
    say(f"  done: {sum(jar.stat().st_size for jar in target.iterdir()) / 1e6:.0f} MB")


def _run_maven(command: list[str], folder: Path, environment: Mapping[str, str]) -> None:
    last: deque[str] = deque(maxlen=12)
    files, shown = 0, time.monotonic()
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as maven:
        assert maven.stdout
        try:
            for line in maven.stdout:
                last.append(f"  {line.rstrip()[:600]}")
                files += "Downloaded from" in line
                if files and time.monotonic() - shown > 2:
                    say(f"  {files} files so far")
                    shown = time.monotonic()
        except BaseException:
            maven.kill()
            raise
    if maven.returncode:
        cause = "\n".join([line for line in last if "ERROR" in line][:2] or last)
        raise ServiceError(f"Maven could not download Kafka {KAFKA_VERSION}:\n{cause}\n{OFFLINE_ADVICE}")
