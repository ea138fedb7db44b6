"""This machine's certificate authorities as a Java trust store.

A downloaded Java knows only public authorities, and so cannot pass a proxy that re-signs TLS with
one that the machine trusts. keytool would need a JVM start for each certificate.
"""

import hashlib
import ssl
import struct

# The format wants a password for its checksum. It guards nothing: certificates are public.
PASSWORD = "changeit"


def system_authorities() -> list[bytes]:
    return ssl.create_default_context().get_ca_certs(binary_form=True)


def trust_store(certificates: list[bytes]) -> bytes:
    """DER certificates in the JKS format, version 2."""
    store = struct.pack(">III", 0xFEEDFEED, 2, len(certificates))
    for number, der in enumerate(certificates):
        alias = f"ca{number}".encode()
        store += struct.pack(f">IH{len(alias)}sQH5sI", 2, len(alias), alias, 0, 5, b"X.509", len(der)) + der
    keyed = PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite" + store
    return store + hashlib.sha1(keyed, usedforsecurity=False).digest()
