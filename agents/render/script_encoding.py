"""A script that names no encoding has its page's. Chromium cannot know that one, since it is given pages in UTF-8."""

from dataclasses import replace

from ...infra.browser.messages import Answer


def inheriting(script: Answer, encoding: str) -> Answer:
    """A script that is valid UTF-8 is left alone, since its tag may say so."""
    content_type = next((value for name, value in script.headers if name == "content-type"), "")
    if encoding.startswith("utf-") or "charset" in content_type.lower() or _is_utf_8(script.body):
        return script
    others = [header for header in script.headers if header[0] != "content-type"]
    labelled = f"{content_type or 'text/javascript'}; charset={encoding}"
    return replace(script, headers=[*others, ("content-type", labelled)])


def _is_utf_8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
