"""Submitting URLs, pasted or in a file."""

import tempfile
from pathlib import Path

from flask import Blueprint, g, request
from werkzeug import Response
from werkzeug.utils import secure_filename

from ....schemas.errors import InputError
from ....schemas.messages import MAX_PRIORITY
from ... import submitting
from ...inputs.cells import redacted
from ...inputs.seeds import Seeds
from ..backend import backend
from ..responses import field, handle_post, integer, show

_PROBLEMS_SHOWN = 100

blueprint = Blueprint("submit", __name__)


@blueprint.route("/submit", methods=["GET", "POST"])
def submit() -> Response:
    problems: list[str] = []
    done = handle_post(submit=lambda: _submit(problems))
    if done and not problems:
        return done
    data = {"done": g.get("tally"), "problems": problems}
    form = request.form.to_dict() if "error" in g else {}
    # A list that came back with only its passwords missing would be submitted again without them.
    if secret := [name for name, text in form.items() if redacted(text) != text]:
        g.error = f"{redacted(g.error)} What you typed holds a password, so it is not shown: enter it again."
    return show("submit.html", data, form={name: form[name] for name in form.keys() - secret})


def _submit(problems: list[str]) -> str:
    upload, pasted = request.files.get("file"), request.form.get("urls", "")
    if bool(upload) == bool(pasted.strip()):
        raise InputError("Paste URLs or choose a file, one or the other.")
    choices = submitting.choices_of(
        force=bool(field("force")),
        refresh=bool(field("refresh")),
        priority=integer(request.form, "priority", 0, -MAX_PRIORITY, MAX_PRIORITY),
        depth=integer(request.form, "depth", 0, 0, 1_000_000),
        max_pages=integer(request.form, "max_pages", 0, 0, 2**40),
        scope=field("scope"),
        recrawl=field("recrawl") or None,
        job=field("job") or None,
    )
    name = (upload.filename or "The file") if upload else "The list"
    with tempfile.TemporaryDirectory() as folder:
        # The end of the name is kept, since it tells a table without a header from a plain list.
        path = Path(folder) / secure_filename(f"upload{name[-10:] if upload else ''}")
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
            submitting.submit(backend().settings, seeds, choices.job)
        except InputError as error:
            so_far = f" {seeds.tally()}" if seeds and seeds.good else ""
            raise InputError(f"{str(error).replace(str(path), name)}.{so_far}") from None
    g.tally = seeds.tally()
    return seeds.tally()
