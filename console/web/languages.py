"""The shops' pages in English or Japanese: by `?lang=`, which is remembered, or else as the browser asks."""

import tomllib
from importlib.resources import files

from flask import request, session

_JAPANESE: dict[str, str] = tomllib.loads((files(__package__) / "japanese.toml").read_text("utf-8"))
_TRANSLATED = ("shops", "studio")


def language() -> str:
    if request.blueprint not in _TRANSLATED:
        return "en"
    if (asked := request.args.get("lang")) in ("en", "ja"):
        session["language"] = asked
    return str(session.get("language") or request.accept_languages.best_match(["en", "ja"], "en"))


def said(text: str) -> str:
    return _JAPANESE.get(text, text) if language() == "ja" else text
