"""Submitting URLs, pasted or in a file."""

import tempfile
from pathlib import Path

from flask import Blueprint, g, request
from werkzeug import Response

from ....schemas.errors import InputError
from ....schemas.messages import MAX_PRIORITY
from ....streams.submitter import Submitter
from ...choices import choices_of
from ...seeds import Seeds
from ..answers import act, field, show, whole
from ..backend import backend

_PROBLEMS_SHOWN = 100

blueprint = Blueprint("submit", __name__)


@blueprint.route("/submit", methods=["GET", "POST"])
def submit() -> Response:
    problems: list[str] = []
    done = act(submit=lambda: _submit(problems))
    if done and not problems:
        return done
    data = {"done": g.get("tally"), "problems": problems}
    return show("submit.html", data, form=request.form if "error" in g else {})


def _submit(problems: list[str]) -> str:
    upload, pasted = request.files.get("file"), field("urls")
    if bool(upload) == bool(pasted):
        raise InputError("Paste URLs or choose a file, one or the other.")
    choices = choices_of(
        force=bool(field("force")),
        priority=whole(request.form, "priority", 0, -MAX_PRIORITY, MAX_PRIORITY),
        depth=whole(request.form, "depth", 0, 0, 1_000_000),
        max_pages=whole(request.form, "max_pages", 0, 0, 2**40),
        scope=field("scope"),
        recrawl=field("recrawl") or None,
    )
    name = (upload.filename or "The file") if upload else "The list"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        if upload:
            upload.save(path)
        else:
            path.write_text(pasted, "utf-8", "replace")

        def tell(problem: str) -> None:
            if len(problems) < _PROBLEMS_SHOWN:
                problems.append(problem.replace(str(path), name))

        seeds = None
        try:
            seeds = Seeds([], str(path), field("column") or None, choices, tell)
            with Submitter(backend().settings) as submitter:
                for submission in seeds:
                    submitter.submit(submission)
        except InputError as error:
            so_far = f" {seeds.tally()}" if seeds and seeds.good else ""
            raise InputError(f"{str(error).replace(str(path), name)}.{so_far}") from None
    g.tally = seeds.tally()
    return seeds.tally()
