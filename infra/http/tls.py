"""The SSL contexts that all connections share, and which host gets which."""

import ssl
import warnings
from functools import cached_property
from typing import Any

import certifi

from ...schemas.errors import SettingError
from ...schemas.settings import Fetch
from ...schemas.urls import host_of, try_normalise
from .failures import FetchError
from .response import Failure

_OP_LEGACY_SERVER_CONNECT = 0x4  # named in `ssl` only from Python 3.12


class Tls:
    def __init__(self, settings: Fetch) -> None:
        self._ca_file = settings.ca_file
        self._insecure = {_pattern(entry) for entry in settings.insecure_hosts}
        self.checked = self._verifying()

    def context(self, host: str) -> ssl.SSLContext:
        if self._is_insecure(host):
            return self._unchecked
        return self._chain_only if "_" in host else self.checked

    def check_name(self, host: str, certificate: dict[str, Any]) -> None:
        """OpenSSL lets no wildcard match a label with an underscore. Browsers do, so those come here."""
        if "_" not in host or self._is_insecure(host):
            return
        names = {name.lower() for kind, name in certificate.get("subjectAltName", ()) if kind == "DNS"}
        parent = host.partition(".")[2]
        if host not in names and not ("." in parent and f"*.{parent}" in names):
            raise FetchError(
                Failure.BAD_CERTIFICATE,
                f"bad certificate: it is not valid for {host}. "
                f"To fetch it unchecked, add {host} to fetch.insecure_hosts",
            )

    def _is_insecure(self, host: str) -> bool:
        return host in self._insecure or any(
            "*" + host[index:] in self._insecure for index, letter in enumerate(host) if letter == "."
        )

    def _verifying(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        # Python's own list leaves out the RSA and CBC suites that browsers still offer.
        context.set_ciphers("ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AESGCM:ECDHE+AES:RSA+AES:!AESCCM:@SECLEVEL=2")
        context.set_alpn_protocols(["http/1.1"])
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # an intermediate in ca_file is enough
        context.load_verify_locations(certifi.where())
        context.load_default_certs()
        if self._ca_file:
            try:
                context.load_verify_locations(self._ca_file)
            except OSError as error:
                raise SettingError(
                    f"fetch.ca_file: {self._ca_file!r} must be a readable file of PEM certificates ({error})"
                ) from None
        return context

    @cached_property
    def _chain_only(self) -> ssl.SSLContext:
        context = self._verifying()
        context.check_hostname = False
        return context

    @cached_property
    def _unchecked(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            context.minimum_version = ssl.TLSVersion.TLSv1
        context.set_ciphers("ALL:!aNULL:@SECLEVEL=0")
        context.options |= _OP_LEGACY_SERVER_CONNECT
        return context


def _pattern(entry: str) -> str:
    """Spelt as `host_of` spells hosts: lower case, Punycode, no port."""
    name = entry.strip().removeprefix("*.")
    url = try_normalise(name if "://" in name else f"https://{name}")
    if not url or "*" in (host := host_of(url)):
        raise SettingError(
            f"fetch.insecure_hosts: {entry!r} is not a host such as example.com or *.example.com"
        )
    return host if name == entry.strip() else f"*.{host}"
