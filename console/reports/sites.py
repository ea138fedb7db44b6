"""The site to which an export, a replay or a listing is limited."""

from ...schemas.errors import InputError
from ...schemas.urls import host_of, try_normalise


def parse_site(text: str | None) -> str:
    """The host that a name or a URL gives. None gives the empty string, which stands for every site."""
    if text is None:
        return ""
    if url := try_normalise(text if "://" in text else f"http://{text.strip()}"):
        return host_of(url)
    raise InputError(f"--site: {text!r} is not a site such as example.com")
