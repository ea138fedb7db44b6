"""A row's version names what made it, as in `5+trafilatura-2.0.0+markdown+measure-1a2b3c4d`.

An edited function or a new model has another hash there, and is what a replay is for. A replay that lacks one
altogether would take its results away.
"""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path

from ...schemas.errors import InputError
from ...schemas.settings import Judge

_SETTINGS = {
    "markdown": "extract.markdown",
    "always": "extract.method=trafilatura",
    "categories": "judge.model or judge.dictionary",
    "brands": "judge.brands",
    "head": "judge.head",
}
_HASHED = re.compile(r"(.+)-[0-9a-f]{8}")


def judge_files(settings: Judge) -> str:
    """The end of the judge's version, which names the user's own files. Raises InputError."""
    files = (settings.model, settings.dictionary, settings.brands, settings.head)
    try:
        own = b"\0".join(Path(file).expanduser().read_bytes() for file in files if file)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}, which [judge] names: {error.strerror}") from None
    kinds = {"categories": any(files[:2]), "brands": settings.brands, "head": settings.head}
    named = "".join(f"+{kind}" for kind, used in kinds.items() if used)
    return f"+files-{blake2b(own, digest_size=4).hexdigest()}{named}" if own else ""


def missing(column: str, stored: str, now: str) -> list[str]:
    """What made the version `stored` of `extractor`, `reader` or `judge`, and has no part in `now`."""
    return list(Counter(_parts(column, stored)) - Counter(_parts(column, now)))


def _parts(column: str, version: str) -> Iterator[str]:
    for part in version.split("+")[1:]:
        if part in _SETTINGS:
            yield _SETTINGS[part]
        elif hashed := _HASHED.fullmatch(part):
            yield {
                "extractor": f"`{hashed[1]}` in extract.analyses",
                "reader": f"`{hashed[1]}` in parse.functions",
                "judge": "files of your own in [judge]",
            }[column]
