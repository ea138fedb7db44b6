"""Finds a Java and Kafka's jars, downloading into the cache folder what this machine lacks."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ...schemas.errors import ServiceError, SettingError
from ...schemas.settings import Local
from ..processes.locks import locked
from .download import COMPLETE_MARKER, KAFKA_VERSION, download_kafka, install_tool, say
from .trust import system_authorities

LEAST_JAVA = 17


@dataclass(frozen=True)
class Runtime:
    java: Path
    libs: Path

    def command(self, *options: str) -> list[str]:
        """A Java command line that wants only a main class and its arguments."""
        jars = os.pathsep.join(sorted(str(jar) for jar in self.libs.glob("*.jar")))
        # The broker mostly moves bytes: the optimising compiler and parallel collectors cost more
        # start time, memory and idle CPU than they win.
        lean = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
        return [str(self.java), *lean, *options, "-cp", jars]


def java_environment() -> dict[str, str]:
    """Java takes the encoding of file names from the locale, and cannot open 日本語 under plain C."""
    return {**os.environ, "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"}


def cache_folder(local: Local) -> Path:
    if local.cache_dir:
        return Path(local.cache_dir).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute() / "tidecrawl"


def java_version(java: Path) -> int:
    """The major version, or 0 if it does not run."""
    try:
        result = subprocess.run([java, "-version"], capture_output=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return 0
    found = re.search(rb'version "(?:1\.)?(\d+)', result.stderr + result.stdout)
    return int(found[1]) if found else 0


def find_runtime(local: Local) -> Runtime:
    """Needs no write access and no network when all is there."""
    cache = cache_folder(local)
    libs = _release_libs(local.kafka_home) if local.kafka_home else cache / f"kafka-{KAFKA_VERSION}"
    if os.pathsep in str(libs):
        key = "local.kafka_home" if local.kafka_home else "local.cache_dir"
        raise SettingError(f"Java cannot load {libs}, as the path holds '{os.pathsep}'. Change {key}.")
    java, too_old = _find_java(cache)
    if java and _has_broker(libs):
        return Runtime(java, libs)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with locked(cache / "download.lock", waiting="Waiting for another tidecrawl to finish its download"):
            if not java:
                say(f"Kafka needs Java {LEAST_JAVA} or later, and {too_old or 'none was found'}.")
                java = _install_java(cache)
            if not _has_broker(libs):
                environment = java_environment()
                if (home := java.resolve().parent.parent).joinpath("release").exists():
                    environment["JAVA_HOME"] = str(home)
                system_trust = java == _cached_java(cache) or "SSL_CERT_FILE" in environment
                authorities = system_authorities() if system_trust else []
                download_kafka(_find_maven(cache), environment, authorities, libs)
    except OSError as error:
        raise ServiceError(
            f"Cannot download Kafka into {cache}: {error}. Set local.cache_dir to a folder you can write to."
        ) from error
    return Runtime(java, libs)


def _has_broker(libs: Path) -> bool:
    return os.path.isdir(libs) and any(libs.glob("kafka_2.13-4.*.jar"))


def _release_libs(home: str) -> Path:
    libs = Path(home).expanduser().absolute() / "libs"
    if not _has_broker(libs):
        raise SettingError(
            f"local.kafka_home is {home}, which has no libs/kafka_2.13-4.*.jar. "
            "Name the folder that an Apache Kafka 4 binary release unpacks to."
        )
    return libs


def _cached_java(cache: Path) -> Path:
    return cache / "java" / "lib" / "jvm" / "bin" / "java"


def _find_java(cache: Path) -> tuple[Path | None, str]:
    """A Java that is new enough; or else a description of one that is too old."""
    home = os.environ.get("JAVA_HOME")
    cached = _cached_java(cache) if os.path.exists(cache / "java" / COMPLETE_MARKER) else None
    too_old = ""
    for name in filter(None, [home and Path(home, "bin", "java"), shutil.which("java"), cached]):
        java = Path(name).absolute()
        version = java_version(java)
        if version >= LEAST_JAVA:
            return java, ""
        if version:
            too_old = f"{java} is version {version}"
    return None, too_old


def _install_java(cache: Path) -> Path:
    install_tool("openjdk=21", cache / "java")
    java = _cached_java(cache)
    if java_version(java) < LEAST_JAVA:
        raise ServiceError(
            f"{java} does not run on this machine. Delete {cache / 'java'} to download it again, "
            f"or install Java {LEAST_JAVA}+ with your package manager."
        )
    return java


def _find_maven(cache: Path) -> Path:
    if found := shutil.which("mvn"):
        return Path(found).absolute()
    install_tool("maven=3", cache / "maven", dependencies=False)  # its dependency is a second Java
    return cache / "maven" / "bin" / "mvn"
