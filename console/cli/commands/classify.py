"""`classify`: the judge's work on tables and files, and training it."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ..options import with_settings
from ..printing import one_line, print_json

if TYPE_CHECKING:
    from ....infra.formats.records import Record

classify = typer.Typer(no_args_is_help=True, help="Judge categories and pictures, and train both judges.")

Table = Annotated[str, typer.Argument(metavar="TABLE", help="CSV, TSV or xlsx, with a header.")]
Out = Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")]
Words = Annotated[str, typer.Option("--dictionary", metavar="FILE", help="Instead of judge.dictionary.")]

_TEXTS = {
    "title": ("name", "product name", "商品名", "タイトル"),
    "description": ("説明", "商品説明"),
    "breadcrumbs": ("パンくず",),
    "category": ("label", "カテゴリ", "カテゴリー", "分類"),
}
_LABELS = {
    "alone": True,
    "true": True,
    "yes": True,
    "1": True,
    "other": False,
    "false": False,
    "no": False,
    "0": False,
}


def _text_of(record: "Record") -> tuple[str, str, list[str]]:
    values = record.values
    return (
        values["title"],
        values["description"],
        [each.strip() for each in values["breadcrumbs"].split(">") if each],
    )


def _write(data: bytes, out: Path, told: str) -> None:
    from ...exporting import save
    from ...runtime.services import say

    save([data], out, compress=False)
    say(one_line(f"Wrote {out}{told}."))


@classify.command()
@with_settings
def text(
    settings: Settings,
    table: Table,
    model: Annotated[
        str, typer.Option(metavar="FILE", help="From `classify train`, instead of judge.model.")
    ] = "",
    dictionary: Words = "",
) -> None:
    """Give each row's category, from its title and any description: a JSON line each."""
    from ....agents.judge.labelling import classifier_of
    from ....infra.formats.records import read_records

    if model and dictionary:
        raise InputError(
            "a model holds the dictionary that it was trained with: give --model or --dictionary"
        )
    classifier = classifier_of(
        model or settings.judge.model * (not dictionary), dictionary or settings.judge.dictionary
    )
    for record in read_records(table, _TEXTS, ("title",)):
        verdict = classifier.judge(*_text_of(record))
        found = {
            "category": verdict.category or None,
            "confidence": verdict.confidence,
            "words": verdict.words,
        }
        print_json(found | {"title": record.values["title"]})


@classify.command()
@with_settings
def train(settings: Settings, table: Table, out: Out, dictionary: Words = "") -> None:
    """Learn your own categories from rows with a title, a category and perhaps a description."""
    from ....agents.judge import model
    from ....agents.judge.dictionary import Dictionary
    from ....agents.judge.words import Spellings
    from ....infra.formats.records import read_records
    from ...runtime.services import say

    words, records = (
        Dictionary.read(dictionary or settings.judge.dictionary),
        read_records(table, _TEXTS, ("title", "category")),
    )
    usable = [each for each in records if each.values["title"] and each.values["category"]]
    if left := [each for each in records if not (each.values["title"] and each.values["category"])]:
        say(
            one_line(
                f"Rows with no title or no category are left out: {len(left):,}, the first at {left[0].place}."
            )
        )
    labels = list(map(Spellings().of, (each.values["category"] for each in usable)))
    trained = model.train(
        [model.features_of(model.Text(*_text_of(each)), words) for each in usable], labels, words
    )
    _write(
        msgspec.json.encode(trained.file),
        out,
        f": {len(trained.categories):,} categories from {len(usable):,} rows",
    )


@classify.command("dictionary")
def export_dictionary(out: Out) -> None:
    """Write the shipped dictionary as CSV, to edit in a spreadsheet."""
    from ....agents.judge.dictionary import SHIPPED

    _write("\ufeff".encode() + Path(SHIPPED).read_bytes(), out, ". Name your copy in judge.dictionary")


def _features(settings: Settings, files: list[str]) -> Iterator[list[float] | InputError]:
    from ....agents.judge.picture_workers import PictureWorkers
    from ...inputs.saved import load_page

    async def look(file: str) -> list[float] | InputError:
        try:
            if len(data := load_page(file, settings.fetch.max_bytes)) > settings.fetch.max_bytes:
                raise InputError("it is larger than fetch.max_bytes")
            return await eye.features(data)
        except InputError as error:
            return error

    async def look_at(some: list[str]) -> list[list[float] | InputError]:
        return await asyncio.gather(*map(look, some))

    with asyncio.Runner() as runner:
        eye = runner.run(PictureWorkers(settings).__aenter__())
        try:
            for start in range(0, len(files), 16):
                yield from runner.run(look_at(files[start : start + 16]))
        finally:
            runner.run(eye.__aexit__())


@classify.command()
@with_settings
def image(
    settings: Settings,
    files: Annotated[list[str], typer.Argument(metavar="FILE...")],
    head: Annotated[
        str, typer.Option(metavar="FILE", help="From `classify fit`, instead of judge.head.")
    ] = "",
) -> None:
    """Say whether each picture shows an item alone: a JSON line each."""
    from ....agents.judge.picture_classifier import Head

    chosen, unread = Head.read(head or settings.judge.head), 0
    for file, found in zip(files, _features(settings, files), strict=True):
        line: dict[str, object] = {"file": file.encode(errors="replace").decode()}
        if isinstance(found, InputError):
            unread += 1
            print_json(line | {"alone": False, "confidence": 0, "error": str(found)})
        else:
            chance = chosen.alone(found)
            print_json(line | {"alone": chance >= 0.5, "confidence": round(max(chance, 1 - chance), 4)})
    if unread:
        raise InputError(f"{unread:,} of {len(files):,} files could not be judged; their lines say why")


@classify.command()
@with_settings
def fit(settings: Settings, table: Table, out: Out) -> None:
    """Fit the picture judge on rows with a file and a label, `alone` or `other`."""
    from ....agents.judge import picture_classifier
    from ....infra.formats.records import read_records

    records = read_records(table, {"file": ("path", "image"), "label": ("alone",)}, ("file", "label"))
    for place, values in records:
        if values["label"].lower() not in _LABELS:
            raise InputError(f"{place}: the label {values['label']!r} is neither alone nor other")
    beside = (Path(table).parent / each.values["file"].replace("\\", "/") for each in records)
    files = [
        str(path) if path.is_file() else each.values["file"]
        for path, each in zip(beside, records, strict=True)
    ]
    features = []
    for record, found in zip(records, _features(settings, files), strict=True):
        if isinstance(found, InputError):
            raise InputError(f"{record.place}: {record.values['file']}: {found}")
        features.append(found)
    fitted = picture_classifier.fit(
        features, [_LABELS[each.values["label"].lower()] for each in records], Path(table).name
    )
    _write(msgspec.json.encode(fitted), out, f", from {len(records):,} pictures. Name it in judge.head")


@classify.command()
@with_settings
def corrections(
    settings: Settings,
    out: Out,
    pictures: Annotated[
        bool, typer.Option("--pictures", help="Those of pictures, saved beside the table.")
    ] = False,
) -> None:
    """Write the console's corrections as rows for `classify train`, or for `classify fit`."""
    from ....infra.store import open_store
    from ....infra.store.tables import judged_items
    from ...reports.spreadsheets import as_csv, training_rows

    with open_store(settings) as store:
        items = list(judged_items.corrected(store, "image" if pictures else "category"))
    rows = list(_saved_pictures(settings, items, out)) if pictures else training_rows(items)
    if not rows:
        raise InputError("there is no such correction yet: make some on the console's Review page")
    _write(as_csv(rows).encode(), out, f", with {len(rows):,} rows")


def _saved_pictures(settings: Settings, items: list[dict[str, Any]], out: Path) -> Iterator[dict[str, str]]:
    """A chosen picture is `alone`. The others are known to be `other` only where none was chosen."""
    from ....infra.store import open_store
    from ....infra.store.tables.copies import NotCached, cached_copy
    from ....schemas.bodies import unpack
    from ....schemas.urls import fingerprint
    from ....streams.io.copies import Copies
    from ...exporting import save
    from ...runtime.services import connected

    labels = {url: "other" for each in items if not each["image"] for url in each["images"]}
    labels |= {each["image"]: "alone" for each in items if each["image"]}
    folder = out.with_name(f"{out.stem}-pictures")
    with (
        connected(settings, create=False) as services,
        open_store(settings) as store,
        Copies(services.settings) as copies,
    ):
        for url, label in labels.items():
            with suppress(NotCached):
                body = unpack(cached_copy(store, copies, settings, url).body)
                with suppress(OSError):  # saving says what is wrong
                    folder.mkdir(exist_ok=True)
                save([body], file := folder / fingerprint(url).hex(), compress=False)
                yield {"file": f"{folder.name}/{file.name}", "label": label, "url": url}
