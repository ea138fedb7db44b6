import gzip
import io
import json
import os
import random
import zipfile
from functools import partial

import openpyxl
import pytest
import typer
from typer.testing import CliRunner

from tidecrawl.console.cli.commands.urls import urls
from tidecrawl.console.inputs import Entry, Problem, read_submissions
from tidecrawl.schemas.errors import InputError
from tidecrawl.schemas.messages import Submission

gzipped = partial(gzip.compress, mtime=0)

A, B, C = "https://a.example/x", "https://b.example/y", "https://c.example/z"


def short(value):
    return ascii(value)[:40]


@pytest.fixture
def read(tmp_path):
    def read(content, name="list", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_submissions(str(path), **options))

    return read


def summary(items):
    """A URL for each entry, and a line number for each problem."""
    return [item.submission.url if isinstance(item, Entry) else item.line for item in items]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for r, row in enumerate(rows, 1):
            for c, value in enumerate(row, 1):
                text, link = value if isinstance(value, tuple) else (value, None)
                sheet.cell(r, c, text).hyperlink = link
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", []),
        ("url\n", []),
        ("name,url\n", []),
        (f"\ufeff# seeds, {C}\r\n\r\n{A}\r{B} # later\n\x1a", [A, B]),
        (f"My list\nURL\n{A}\n{B}", [A, B]),
        (f"junk\n{A}", ["junk", A]),
        (f"not a url\n{A}", ["not a url", A]),
        (f"htp//shop/page\n{A}", ["htp//shop/page", A]),
        (f"Product URL:\n{A}\n\t{B}\t", [A, B]),
        (f"```csv\nurl,priority\n{A},5E+00\n{B},n/a\n{C},0.5\n```", [A, B, 5]),
        (f"　{A}\u200b\n<{B}>\nｈｔｔｐｓ：／／ｃ．ｅｘａｍｐｌｅ／ｚ\n{A}/Ａ", [A, B, C, A + "/Ａ"]),
        (f"a.example/x\n{A} {B}", [A, 2]),
        (f'url\n"{A},1"\n{B},2', [A + ",1", B + ",2"]),
        (f"sep=;\nname;url\na,b;{A}", [A]),
        (f"URL list, 2026\n\nname;Link\nx;{A}\ny;{B}", [A, B]),
        (f"From,{C}\nname,url\nx,{A}\ny,{B}", [1, A, B]),
        (f"商品名|商品ＵＲＬ|画像URL\n靴|{A}|{B}", [A]),
        (f"address,website\n1 High St.,a.example/x\n2 Low St.,{B}", [A, B]),
        (f"id,target\n1,{A}\n2,{B}", [A, B]),
        (f"#,name,url\n#1,x,{A}\n# 2,y,{C}\n3,z,{B}", [A, B]),
        (f"x,{A}\ny,{B}", [A, B]),
        (f"1,none\n2,{B}", ["none", B]),
        (f"{A},Red shoes\n{B},Hat", [A, B]),
        (f"{A}\t5\n{B}", [A, B]),
        (f"url  note\n{A}  x\n{B}  y", [A, B]),
        (f"url,note\n{A},x\nurl,note\n,,\n{B},y", [A, B]),
        (f'note,url\n"two\nlines",{A}\nx,\n"Best" hat,{B}', [A, 4, B]),
        (f'url,note\n{A},"open\n{B},x\n{C},"y"', [2, B, C]),
        (f'url,note\n{A},"open\n{B},x\n{C},5"', [A, 3, 4]),
        (f"id,url\n1,{A}\n2,{B},c\n3,{C}", [A, 3, C]),
        (f"url,depth\n{A},deep\n{B},-1\n{C},1", [2, 3, C]),
        (f"{A}\n{B}{'x' * 3_000_000}\n{C}\n{A} {B}", [A, 2, C, 4]),
        (f"\ufeff{A}/靴\n{B}".encode() + b"\xff\n" + C.encode(), [A + "/靴", 2, C]),
        (f'{{"url":"{A}"}}\n{{"url":\n{{"link":"{B}"}}\n{{"id":1}}\n"{C}"\n{A}', [A, 2, B, 4, C, A]),
        (json.dumps([A, {"url": B, "meta": {"a": "}"}}, 5], indent=1), [A, B, 9]),
        (json.dumps({"url": A}, indent=2) + "\n" + json.dumps({"url": B}, indent=2), [A, B]),
        (f'["{A}",\n"{B}"', [A, B, 2]),
        (gzipped(f"{A}\n".encode()) + gzipped(B.encode()), [A, B]),
    ],
    ids=short,
)
def test_layouts(read, content, expected):
    assert summary(read(content)) == expected


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "lines",
    [
        [f"{A}/@35.6,139.7,15z", f"{B}/@34.7,135.5,12z"],
        [f"{A};jsessionid=1", f"{B};jsessionid=2"],
        [f"{A}/w_100,h_50/p.jpg", f"{B}/w_200,h_50/q.jpg"],
        [f"{A}?f=a|b", B, C],
        [f"{A}?ids=1,2", f"{B}?ids=3,4"],
        [f"{A}/my file.pdf"],
    ],
)
def test_a_plain_list_is_not_cut(read, lines, name):
    assert summary(read("\n".join(lines), name)) == lines


JAPANESE = ("靴", "東京", "表示ソフト", "らーめん")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *((encoding, word) for encoding in ("utf-8", "utf-8-sig", "utf-16") for word in JAPANESE),
        *((encoding, word) for encoding in ("cp932", "euc_jp") for word in ("表示ソフト", "らーめん/東京")),
        ("cp932", "①髙橋ｼｭｰｽﾞ"),
        *(("cp1252", word) for word in ("café", "Größe", "l’été", "men’s", "São-João", "5€")),
    ],
)
def test_encodings(read, encoding, word):
    told = []
    assert summary(read(f"{A}\r\n{B}/{word}\r\n".encode(encoding), tell=told.append)) == [A, f"{B}/{word}"]
    assert ["--encoding" in message for message in told] == ([] if "utf" in encoding else [True])


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp"])
@pytest.mark.parametrize("word", JAPANESE)
def test_one_word_is_read_right_or_reported(read, encoding, word):
    told = []
    _, item = read(f"{A}\n{B}/{word}\n".encode(encoding), tell=told.append)
    if isinstance(item, Problem):
        assert "--encoding" in item.reason
    else:
        assert item.text == f"{B}/{word}" and "--encoding" in told[0]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "Shift_JIS", "euc-jp", "gbk"])
@pytest.mark.parametrize("word", JAPANESE)
def test_a_named_encoding(read, encoding, word):
    content = f"{A}\r\n{B}/{word}\r\n".encode(encoding)
    assert summary(read(content, encoding=encoding)) == [A, f"{B}/{word}"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_a_wide_encoding_that_is_not_detected_asks_for_the_option(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(f"{A}\r\n{B}/靴\r\n".encode(encoding))


@pytest.mark.parametrize("encoding", ["nonsense", "zlib", "idna", "utf-16"])
def test_an_encoding_that_cannot_be_used_is_named(read, encoding):
    with pytest.raises(InputError, match=encoding):
        read(f"{A}\n", encoding=encoding)


def test_a_damaged_line_costs_no_other(read):
    content = f"{A}/靴\n{B}".encode() + b"\xff\n" + f"{C}/\ufffd".encode()
    assert summary(read(content, encoding="utf-8")) == [A + "/靴", 2, C + "/\ufffd"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "北京 新闻 天气 首页 产品目录 联系我们 公司简介 购物车 售后服务 招聘信息 关于我们"),
        ("euc_kr", "서울 뉴스 날씨 홈페이지 상품목록 회사소개 장바구니 고객센터 공지사항 이용약관"),
    ],
    ids=["gbk", "euc_kr"],
)
def test_another_encoding_is_reported_and_not_read_as_japanese(read, encoding, words):
    lines = [A, *(f"{B}/{word}" for word in words.split())]
    assert summary(read("\n".join([*lines, ""]).encode(encoding))) == [A, *range(2, len(lines) + 1)]


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp"])
@pytest.mark.parametrize(
    "words",
    [
        "東京 大阪 京都 " * 50,
        "北海道 青森 岩手 宮城 秋田 山形 福島 茨城 栃木 群馬 埼玉 千葉 東京 神奈川 新潟 富山 石川 福井",
    ],
    ids=["repeated", "distinct"],
)
def test_kanji_alone_are_read_as_japanese(read, encoding, words):
    lines = [f"{B}/{n}/{word}" for n, word in enumerate(words.split())]
    assert summary(read("\n".join([*lines, ""]).encode(encoding))) == lines


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp"])
def test_japanese_that_comes_late(read, encoding):
    last = read(gzipped((f"{A}/{'p' * 300}\r\n" * 2000 + f"{B}/日本語の本").encode(encoding)))[-1]
    assert (last.line, last.text) == (2001, f"{B}/日本語の本")


def test_a_long_json_array_on_one_line(read):
    expected = [f"{A}/{n}{',靴' * 200}" for n in range(4000)]
    assert summary(read(json.dumps(expected, ensure_ascii=False))) == expected


@pytest.mark.parametrize(
    "content",
    [
        "URL,Priority,depth,force,ttl,sku,empty\na.example/x,５,2.0,Yes,2h,007,",
        '\n{"url":"a.example/x","priority":5,"depth":2,"force":true,"ttl":7200,"meta":{"sku":"007"},"v":1}',
        workbook(
            s=[["url", "priority", "depth", "force", "ttl", "sku"], ["a.example/x", 5, 2, True, "2h", "007"]]
        ),
    ],
    ids=["csv", "json", "xlsx"],
)
def test_other_columns(read, content):
    (entry,) = read(content)
    assert entry[:3] == (
        2,
        "a.example/x",
        Submission(url=A, priority=5, depth=2, force=True, ttl=7200, meta={"sku": "007"}),
    )


def test_workbook_sheets_and_links(read):
    content = workbook(
        one=[["Shops"], [], ["name", "リンク"], ["x", ("open", A)], ["y", f'=HYPERLINK("{B}","open")']],
        notes=[["nothing here"]],
        two=[["id", "url"], ["z", '=HYPERLINK("https://c.example/"&A2,"open")']],
        three=[[("Home page", A)], [("Shop", B)]],
    )
    items = read(gzipped(content))
    assert summary(items) == [A, B, C, A, B, 1]
    assert [item.sheet for item in items] == ["one", "one", "two", "three", "three", "notes"]


@pytest.mark.parametrize("content", [f"old_url,new_url\n{A},{B}", json.dumps({"old_url": A, "new_url": B})])
def test_several_url_columns_need_a_choice(read, content):
    with pytest.raises(InputError, match=r"'old_url', 'new_url'.*--column"):
        read(content)
    assert summary(read(content, column="NEW_URL")) == [B]
    with pytest.raises(InputError, match="no column 'other'"):
        read(content, column="other")


def archive():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        zipped.writestr("urls.txt", A)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls"),
        (gzipped(f"{A}\n".encode() * 9)[:-9], "cut short"),
        (random.Random(1).randbytes(4000), "not text"),
        (archive(), "unzip"),
        (workbook(s=[[A]])[:-40], "xlsx"),
        ("<?xml version='1.0'?><urlset/>", "XML"),
        ("name,price\nhat,5\nbag,6", "no column of URLs"),
    ],
    ids=range(7),
)
def test_unreadable_files(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_missing_file_and_folder(tmp_path):
    for path, words in ((tmp_path / "absent", "No such file"), (tmp_path, "is a folder")):
        with pytest.raises(InputError, match=words):
            list(read_submissions(str(path)))


@pytest.mark.parametrize(("header", "form"), [("", "%s\n"), ("id,url\n", "1,%s\r\n"), ("", '{"url":"%s"}\n')])
def test_a_pipe_is_read_as_it_comes(header, form):
    reader, writer = os.pipe()
    items = read_submissions(f"/dev/fd/{reader}")
    os.write(writer, header.encode())
    for url in (A, B):
        os.write(writer, (form % url).encode())
        assert next(items).text == url
    os.close(writer)
    assert list(items) == []
    os.close(reader)


def test_a_problem_says_why(read):
    [problem] = read(f"url,force\n{A},maybe")
    assert problem._replace(readable=None) == Problem(
        2, f"{A},maybe", "force cannot be 'maybe': write true or false"
    )


def test_the_urls_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.csv").write_text(
        "url,depth\nA.example:80/P#top,1\nftp://a.example/\x9b,1\n,2\n", "utf-8"
    )
    app = typer.Typer()
    app.command()(urls)
    result = CliRunner().invoke(app, ["list.csv"])
    good, dropped, problem = map(json.loads, result.stdout.splitlines())
    assert good == {"input": "A.example:80/P#top", "url": "http://a.example/P", "dropped": None, "line": 2}
    assert (dropped["url"], dropped["dropped"].partition(":")[0]) == (None, "unsupported_scheme")
    assert problem["dropped"] == "its URL is empty"
    assert "line 4: its URL is empty" in result.stderr
    assert "\x9b" not in result.output
    assert os.listdir(tmp_path) == ["list.csv"]


def test_the_urls_command_takes_an_encoding(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list").write_text(f"{A}/北京", "gbk")
    app = typer.Typer()
    app.command()(urls)
    result = CliRunner().invoke(app, ["list", "--encoding", "gbk"])
    assert json.loads(result.stdout)["url"] == f"{A}/%E5%8C%97%E4%BA%AC"
