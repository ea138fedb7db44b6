"""Finding and downloading Java and Kafka. The only server here is a proxy on loopback."""

import base64
import os
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest
import trustme

from tidecrawl.infra.broker import find_runtime
from tidecrawl.infra.broker.download import KAFKA_VERSION, maven_proxy_settings
from tidecrawl.infra.broker.runtime import cache_folder, java_version
from tidecrawl.infra.broker.trust import PASSWORD, trust_store
from tidecrawl.schemas.errors import ServiceError, SettingError
from tidecrawl.schemas.settings import Local


@pytest.fixture(scope="module")
def runtime():
    return find_runtime(Local())


def java_saying(home, banner):
    java = home / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho '{banner}' >&2\n")
    java.chmod(0o755)
    return java


@pytest.mark.parametrize(
    ("banner", "version"),
    [
        ('java version "1.8.0_392"', 8),
        ('openjdk version "11.0.2" 2019-01-15', 11),
        ('Picked up JAVA_TOOL_OPTIONS: -Xss1m\nopenjdk version "21" 2023-09-19', 21),
        ('openjdk version "25-ea"', 25),
        ("Unable to locate a Java Runtime.", 0),
    ],
)
def test_java_version(tmp_path, banner, version):
    assert java_version(java_saying(tmp_path, banner)) == version


def test_an_old_java_is_passed_over(runtime, tmp_path, monkeypatch):
    java_saying(tmp_path, 'java version "1.8.0_392"')
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{runtime.java.parent}:{os.environ['PATH']}")
    assert find_runtime(Local()).java == runtime.java


@pytest.mark.parametrize(("key", "inside"), [("kafka_home", "libs"), ("cache_dir", f"kafka-{KAFKA_VERSION}")])
def test_offline_routes_download_and_write_nothing(runtime, tmp_path, monkeypatch, key, inside):
    (tmp_path / inside).symlink_to(runtime.libs)
    monkeypatch.setenv("PATH", str(runtime.java.parent))
    assert find_runtime(Local(**{key: str(tmp_path)})).libs == tmp_path / inside
    assert os.listdir(tmp_path) == [inside]


@pytest.mark.parametrize(
    ("key", "name", "error"),
    [
        ("kafka_home", "empty", SettingError),
        ("cache_dir", "a:b", SettingError),
        ("cache_dir", "file/cache", ServiceError),
    ],
)
def test_a_bad_folder_is_named_with_its_setting(tmp_path, key, name, error):
    (tmp_path / "file").touch()
    with pytest.raises(error) as raised:
        find_runtime(Local(**{key: str(tmp_path / name)}))
    assert name in str(raised.value) and f"local.{key}" in str(raised.value)


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"HTTPS_PROXY": "proxy.test:3128"}, {"host": "proxy.test", "port": "3128"}),
        ({"https_proxy": "http://a:p%40%3C%26@proxy.test"}, {"port": "80", "password": "p@<&"}),
        (
            {"HTTPS_PROXY": "http://proxy.test:1", "NO_PROXY": ".a.test, b.test"},
            {"nonProxyHosts": "a.test|*.a.test|b.test|*.b.test"},
        ),
    ],
)
def test_proxy_settings(environment, expected):
    proxy = ElementTree.fromstring(maven_proxy_settings(environment)).find("proxies/proxy")
    assert {key: proxy.findtext(key) for key in expected} == expected


@pytest.mark.parametrize("proxy", ["socks5://u:secret@proxy.test:1", "http://u:secret@proxy.test:port"])
def test_a_bad_proxy_is_refused_without_its_password(proxy):
    with pytest.raises(SettingError, match="HTTPS_PROXY") as raised:
        maven_proxy_settings({"HTTPS_PROXY": proxy})
    assert "secret" not in str(raised.value)


def test_maven_uses_the_proxy_and_a_failed_download_leaves_no_kafka(runtime, tmp_path, monkeypatch):
    maven = shutil.which("mvn") or str(cache_folder(Local()) / "maven" / "bin" / "mvn")
    if not os.path.exists(maven) or os.path.exists(os.path.expanduser("~/.m2/settings.xml")):
        pytest.skip("needs Maven, without a settings.xml that could route round the test's proxy")
    seen = []

    class Refusing(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            seen.append(self.headers["Proxy-Authorization"])
            self.send_response(403 if seen[-1] else 407)
            self.send_header("Proxy-Authenticate", 'Basic realm="test"')
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://me:p%26ss@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "localhost")
        monkeypatch.setenv("PATH", f"{runtime.java.parent}:{os.path.dirname(maven)}:{os.environ['PATH']}")
        with pytest.raises(ServiceError, match=r"(?s)403.*local\.kafka_home"):
            find_runtime(Local(cache_dir=str(tmp_path)))
        proxy.shutdown()
    assert f"Basic {base64.b64encode(b'me:p&ss').decode()}" in seen
    assert set(os.listdir(tmp_path)) <= {"download.lock", "maven-repository"}


def test_java_reads_the_trust_store(runtime, tmp_path):
    pems = [trustme.CA().cert_pem.bytes().decode() for _ in range(2)]
    store = tmp_path / "trust.jks"
    store.write_bytes(trust_store([ssl.PEM_cert_to_DER_cert(pem) for pem in pems]))
    keytool = runtime.java.resolve().with_name("keytool")
    listed = subprocess.check_output([keytool, "-list", "-rfc", "-keystore", store, "-storepass", PASSWORD])
    assert all(pem.strip().encode() in listed.replace(b"\r", b"") for pem in pems)
