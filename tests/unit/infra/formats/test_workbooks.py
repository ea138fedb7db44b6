"""Workbooks that are small as files and huge as sheets, and ones that programs other than Excel write."""

import io
import random
import struct
import zipfile

import openpyxl
import pytest

from tidecrawl.console.inputs import Entry, read_submissions
from tidecrawl.console.inputs.rule_files import read_rules
from tidecrawl.infra.formats.records import read_records
from tidecrawl.schemas.errors import InputError

A, B = "https://a.example/x", "https://b.example/y"
MIB = 1024 * 1024
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SHEET = "xl/worksheets/sheet1.xml"
READERS = {
    "urls": lambda path: list(read_submissions(path)),
    "rules": read_rules,
    "tables": lambda path: read_records(path, {"url": ()}, ("url",)),
}


def cell(text, place=""):
    return f"<c {place and f'r={place!r}'} t='inlineStr'><is><t>{text}</t></is></c>"


def row(number, *cells):
    return f"<row r='{number}'>{''.join(cells)}</row>"


def workbook(rows="", before="", after="", shared="", prolog="", **replaced):
    """A sheet with the header `url`, and the given XML. A part that is replaced by None is left out."""
    openpyxl.Workbook().save(blank := io.BytesIO())
    with zipfile.ZipFile(blank) as source:
        parts = {name: source.read(name).decode() for name in source.namelist()}
    parts[SHEET] = (
        f"{prolog}<worksheet xmlns='{MAIN}' xmlns:r='{RELATIONS}'>{before}"
        f"<sheetData>{row(1, cell('url'))}{rows}</sheetData>{after}</worksheet>"
    )
    parts["xl/worksheets/_rels/sheet1.xml.rels"] = (
        "<Relationships xmlns='http://schemas.openxmlformats.org/package/2006/relationships'>"
        f"<Relationship Id='link' Type='{RELATIONS}/hyperlink' Target='{B}' TargetMode='External'/>"
        "</Relationships>"
    )
    parts["xl/sharedStrings.xml"] = f"<sst xmlns='{MAIN}'><si><t>{shared}</t></si></sst>"
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        "</Types>",
        "<Override PartName='/xl/sharedStrings.xml' ContentType="
        "'application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml'/></Types>",
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (parts | replaced).items():
            if text is not None:
                archive.writestr(name, text)
    return file.getvalue()


def stating(content, name, size):
    """With another unpacked size for one part in the zip's directory, where it stands 22 bytes before the name."""
    at = content.rindex(name.encode()) - 22
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


def link(cells):
    return f"<hyperlinks><hyperlink ref='{cells}' r:id='link'/></hyperlinks>"


def hard_to_pack(size):
    return random.Random(1).randbytes(size // 100).hex().ljust(size, "a")


REFUSED = {
    "shared string": (lambda: workbook(shared="a" * 20 * MIB), "200 times its size"),
    "inline string": (lambda: workbook(row(2, cell("a" * 20 * MIB))), "200 times its size"),
    "string that packs badly": (lambda: workbook(shared=hard_to_pack(35 * MIB)), "over 32 MiB"),
    "gigabytes": (lambda: stating(workbook(), "xl/sharedStrings.xml", 4000 * MIB), "2,048 MiB"),
    "row number": (lambda: workbook(row(2_000_000_000, cell(A))), "1,048,576 rows"),
    "row number as a float": (lambda: workbook(row("1e999", cell(A))), "1,048,576 rows"),
    "row after the last": (lambda: workbook(row(1_048_576) + "<row/>"), "1,048,576 rows"),
    "column": (lambda: workbook(row(2, cell(A, "XFE2"))), "16,384 columns"),
    "long column": (lambda: workbook(row(2, cell(A, "AAAAAAA2"))), "16,384 columns"),
    "unnumbered cells": (lambda: workbook(row(2, "<c/>" * 20_000)), "16,384 columns"),
    "far values": (lambda: workbook("".join(row(n, cell(1, f"XFD{n}")) for n in range(2, 80))), "200 empty"),
    "linked range": (lambda: workbook(after=link("A1:XFD1048576")), "100,000 cells"),
    "linked column": (lambda: workbook(after=link("A:A")), "100,000 cells"),
    "entities": (lambda: workbook(prolog="<!DOCTYPE worksheet [<!ENTITY a 'b'>]>"), "DOCTYPE"),
    "missing sheet": (lambda: workbook(**{SHEET: None}), "cannot be read"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_every_reader_refuses_a_workbook_and_states_the_limit(tmp_path, case):
    make, words = REFUSED[case]
    (path := tmp_path / "book.xlsx").write_bytes(make())
    for read in READERS.values():
        with pytest.raises(InputError, match=words):
            read(str(path))


READ = {
    "last row": (lambda: workbook(row(1_048_576, cell(A))), [A]),
    "last column": (lambda: workbook(row(2, cell(A), cell("note", "XFD2"))), [A]),
    "huge dimension": (lambda: workbook(row(2, cell(A)), "<dimension ref='A1:XFD2000000000'/>"), [A]),
    "huge merged range": (
        lambda: workbook(row(2, cell(A)), after="<mergeCells><mergeCell ref='B1:XFD1048576'/></mergeCells>"),
        [A],
    ),
    "rows out of order": (lambda: workbook(row(3, cell(A)) + row(2, cell(B))), [A, B]),
    "cells out of order": (
        lambda: workbook(row(2, cell(A, "A2")) + row(3, cell(1, "C3"), cell(B, "A3"))),
        [A, B],
    ),
    "link in a row that is left out": (lambda: workbook(row(2, cell(A)), after=link("A9")), [A, B]),
    "long row": (
        lambda: workbook(row(2, "<c t='s'><v>0</v></c>" * 9) + row(3, cell(A)), shared="a" * MIB),
        [2, A],
    ),
    "formula with no value": (lambda: workbook(row(2, cell(A)) + row(3, "<c><f>A2</f><v/></c>")), [A, 3]),
    "formula with an empty value": (
        lambda: workbook(row(2, cell(A)) + row(3, "<c t='str'><f>T(1)</f><v/></c>")),
        [A],
    ),
}


@pytest.mark.parametrize("case", READ)
def test_each_row_is_read_or_reported(tmp_path, case):
    make, expected = READ[case]
    (path := tmp_path / "book.xlsx").write_bytes(make())
    items = read_submissions(str(path))
    assert [item.submission.url if isinstance(item, Entry) else item.line for item in items] == expected
