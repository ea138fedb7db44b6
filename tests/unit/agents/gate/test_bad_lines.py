"""What is kept of a line that is wrong, on the topic and in a file."""

import json

import pytest

from tidecrawl.agents.admission.admit import read_message
from tidecrawl.agents.admission.unknown_fields import UnknownFieldLog
from tidecrawl.agents.judge.image_search import ImageSearch
from tidecrawl.console.inputs.seeds import Seeds
from tidecrawl.schemas.errors import InputError
from tidecrawl.schemas.messages import MAX_META_BYTES, Outcome, Result, Submission
from tidecrawl.schemas.outcomes import moment, outcome_of
from tidecrawl.schemas.policy.resubmission import onward
from tidecrawl.streams.io.codecs import encode

A, B = "https://a.example/", "https://b.example/"
OURS = {"job": "j", "meta": {"k": "v"}}


def taken(line):
    """The request or the outcome that the gate makes of a line."""
    line = json.dumps(line) if isinstance(line, dict) else line
    return list(read_message(line.encode() if isinstance(line, str) else line, "0-0", 1.0))[-1]


@pytest.mark.parametrize(
    ("line", "url", "job", "meta"),
    [
        ({"url": "ftp://a/", **OURS}, "ftp://a/", "j", {"k": "v"}),
        ({"url": A, "depth": "x", **OURS}, A, "j", {"k": "v"}),
        ({"url": A, "scope": "near", **OURS}, A, "j", {"k": "v"}),
        ({"url": 5, **OURS}, "", "j", {"k": "v"}),
        (OURS, "", "j", {"k": "v"}),
        ({"url": A, "job": ["j"], "meta": {"k": 1}}, A, "", {"k": "1"}),
        ({"url": A, "job": "a\nb", "meta": {"k": True}}, A, "", {"k": "true"}),
        ({"url": A, "job": 7, "meta": "text"}, A, "7", {"meta": "text"}),
        (
            f'{{"url": "{A}", "meta": {{"p": {{"x": [1.10]}}, "k": "v"}}}}',
            A,
            "",
            {"p": '{"x":[1.10]}', "k": "v"},
        ),
        ({"url": A, "job": "j", "meta": {"big": "x" * MAX_META_BYTES, "k": "v"}}, A, "j", {"k": "v"}),
        (f'{{"url": "{A}", "job": "j", "meta": {{"k": "v", "n": 2}},}}', A, "j", {"k": "v", "n": "2"}),
        (f'{{"url": "{A}", "job": "j", "meta": {{"k": "v", "cut": "sho', A, "j", {"k": "v"}),
        (
            f'{{"meta": {{"t": ["]"], "job": "x"}} "url": "{A}", "job": 3}}',
            A,
            "3",
            {"t": '["]"]', "job": "x"},
        ),
        (repr({"url": A, **OURS}), A, "j", {"k": "v"}),
        (f'{{"url": "{A}", "job": "j", "meta": {{"k": "é"}}}}'.encode("latin-1"), A, "j", {"k": "\ufffd"}),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_a_bad_line_ends_with_its_job_and_meta(line, url, job, meta):
    ending = taken(line)
    assert (ending.outcome, ending.is_submitted) == ("dropped", True)
    assert (ending.submitted_url, ending.job, ending.meta) == (url, job, meta)


@pytest.mark.parametrize(
    "line",
    [
        '{"url": "https://me:secret@a.example/", "depth": "x", "meta": {"u": ["https://me:secret@b.example/"]}}',
        '{"url": "https://a.example/", "meta": {"k": "v", "headers": {"Authorization": "secret"}',
        '{"url": "https://a.example/", "depth": "x", "https://me:secret@b.example/": "secret"}',
    ],
)
def test_a_bad_line_gives_no_secret_away(line):
    assert b"secret" not in encode(taken(line))


def test_a_bad_redirect_ends_its_submission_and_a_bad_link_ends_none():
    redirect = taken({"url": B, "tidecrawl": {"id": "r>1", "submitted": A, "chain": ["junk"]}})
    assert (redirect.request_id, redirect.submitted_url, redirect.is_submitted) == ("r>1", A, True)
    assert not taken({"url": B, "depth": "x", "tidecrawl": {"parent": A}}).is_submitted


@pytest.mark.parametrize(("written", "name"), [(12, "12"), (1.5, "1.5"), (" e\u0301 ", "é"), (None, "")])
def test_a_job_has_one_spelling(written, name):
    assert taken({"url": A, "job": written}).job == name


def test_unknown_fields_are_named_through_a_redirect_and_bounded():
    request = taken({"url": A, "dpeth": 2})
    redirected = taken(encode(onward(request, B, id="r>1", chain=[A])))
    assert outcome_of(redirected, Result.FETCHED, at=moment(1)).ignored_fields == ["dpeth"]
    many = taken({"url": A} | {f"{n}\x1b" + "x" * 99: 1 for n in range(50)})
    assert many.ignored_fields == [f"{n}?" + "x" * 38 for n in range(8)]


def test_the_log_names_each_unknown_field_once_and_only_so_many(caplog):
    log = UnknownFieldLog()
    for n in range(100):
        log.note(["dpeth", f"field{n}"])
    assert len(caplog.messages) == 20
    assert sum("`dpeth` (did you mean `depth`?)" in each for each in caplog.messages) == 1


def test_a_picture_is_asked_for_in_its_items_job():
    search = ImageSearch("a.example", "k", A, "f", moment(1), [B], job="j")
    request = taken(encode(search.request()))
    assert (request.job, request.is_submitted) == ("j", False)
    assert ImageSearch.from_reply(request.reply).answer("1").job == "j"


def from_file(tmp_path, text):
    (path := tmp_path / "list").write_text(text)
    told = []
    seeds = Seeds([], str(path), None, Submission(url="", job="given"), told.append)
    lines = [list(read_message(encode(each), "0-0", 1.0)) for each in seeds]
    return [line for (line,) in lines], seeds.tally(), told


def test_each_row_of_a_table_reaches_the_gate_with_its_job_and_meta(tmp_path):
    rows = [f"{A},x,,1,", f"{A},,own,2,", f"{A},,,3,4", ",,own,4,", "ftp://a/,,,5,", f"{B},,,6,,extra"]
    lines, tally, told = from_file(tmp_path, "\n".join(["url,depth,job,row,priorty", *rows]))
    assert [(each.job, each.meta["row"], getattr(each, "reason", "")) for each in lines] == [
        ("given", "1", "bad_line"),
        ("own", "2", ""),
        ("given", "3", ""),
        ("own", "4", "bad_line"),
        ("given", "5", "unsupported_scheme"),
        ("given", "6", "bad_line"),
    ]
    assert lines[0].detail == "line 2: depth cannot be 'x': write a whole number"
    assert (lines[2].ignored_fields, lines[2].meta["priorty"]) == (["priorty"], "4")
    hint = "the unknown field `priorty` (did you mean `priority`?)"
    assert tally == f"Submitted 2 URLs; skipped 4 bad lines. 1 line had {hint}."
    assert sum(hint in each for each in told) == 1


def test_each_json_line_of_a_file_reaches_the_gate(tmp_path):
    good = json.dumps({"url": A, "job": 4, "dpeth": 1, "score": 2})
    cut = f'{{"url": "{B}", "job": "j", "meta": {{"k": "v"}}'
    lines, _, _ = from_file(tmp_path, "\n".join([good, json.dumps({"sku": "s", **OURS}), cut, good]))
    assert [(each.job, each.meta, isinstance(each, Outcome)) for each in lines[:3]] == [
        ("4", {"dpeth": "1", "score": "2"}, False),
        ("j", {"k": "v", "sku": "s"}, True),
        ("j", {"k": "v"}, True),
    ]
    assert lines[3].ignored_fields == ["dpeth"]


def test_a_row_that_is_cut_inside_a_password_gives_none_of_it_away(tmp_path):
    lines, _, _ = from_file(tmp_path, f"url,note\n{A},n\nhttps://me:hush,hush@b.example/")
    assert lines[1].reason == "bad_line"
    assert b"hush" not in encode(lines[1])


def test_a_file_with_no_good_line_is_refused_before_anything_is_sent(tmp_path):
    (path := tmp_path / "list").write_text("url\nftp://a/\n")
    with pytest.raises(InputError, match="no URL that can be crawled"):
        Seeds([], str(path), None, Submission(url=""), print)
