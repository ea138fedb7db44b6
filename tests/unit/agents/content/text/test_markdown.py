import pytest
import turbohtml

from harness.scores.manuals import MARKDOWN
from tidecrawl.agents.content.text.cleaning import clean
from tidecrawl.agents.content.text.markdown import markdown_of

BASE = "https://port.example/docs/a.html"
CODE = "if a:\n\tb\n\n    ```c"


def written(html: str, base: str = BASE) -> str:
    document = turbohtml.parse(f"<!doctype html><body>{html}")
    clean(document)
    return markdown_of(document.select("body")[0], base)


def parsed_back(html: str) -> str:
    return MARKDOWN.render(written(html)).replace("\n", "")


@pytest.mark.parametrize(
    "place",
    [
        "{}",
        "<ul><li>a<ol><li>b{}c</ol></ul>",
        "<dl><dt>a<dd>{}</dl>",
        "<blockquote>{}</blockquote>",
        "<a href=b><b>{}</b></a>",
        "<table><tr><th>a<th>b<tr><td>c<td>{}<tr><td>d<td>e</table>",
    ],
)
def test_code_is_fenced_whole_wherever_it_is(place: str) -> None:
    tokens = MARKDOWN.parse(written(place.format(f"<pre class=language-py>{CODE}</pre>")))
    assert [(token.info, token.content) for token in tokens if token.type == "fence"] == [("py", f"{CODE}\n")]


@pytest.mark.parametrize(
    ("html", "language"),
    [
        (
            "<div class='highlight-python3 notranslate'><div class=highlight><pre>a</pre></div></div>",
            "python3",
        ),
        ("<div class=highlight-default><pre>a</pre></div>", ""),
        ("<div class='highlight highlight-source-shell'><pre>a</pre></div>", "shell"),
        ("<pre><code class='language-c++'>a</code></pre>", "c++"),
        ("<pre><code class='hljs rust'>a</code></pre>", "rust"),
        ("<div class='language-ruby highlighter-rouge'><div><pre><code>a</code></pre></div></div>", "ruby"),
        ("<pre class='brush: js; gutter: false'>a</pre>", "js"),
        ("<pre><code data-lang=go>a</code></pre>", "go"),
        ("<div class=lang-en><p></p><pre>a</pre></div>", ""),
    ],
)
def test_a_fence_names_its_language(html: str, language: str) -> None:
    assert written(html) == f"```{language}\na\n```"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<span><h2><div>High</div>water<br>marks</h2></span>", "## High water marks"),
        ("<a href=/b><h2>a</h2>b</a>", "## [a](https://port.example/b)\n\n[b](https://port.example/b)"),
        ("<table><tr><td>a<td><h3>b</h3>c<tr><td>d<td>e</table>", "a\n\n### b\n\nc\n\nd\n\ne"),
        ("<table><tr><td rowspan=2><img src=i.png><th>Note<tr><td><p>a</table>", "Note\n\na"),
        ("<ul><li>a<ul><li>b</ul><li><li>c</ul>", "- a\n  - b\n- c"),
        ("<ul><li>a</li><ul><li>b</ul><li>c</ul>", "- a\n  - b\n- c"),
        ("<ol start=4><li>a<li>b</ol>", "4. a\n5. b"),
        ("<ol><li>a</li>b<li>c</ol>", "1. a\n\nb\n\n2. c"),
        ("a<br>b<br> <br>c<center>d</center>e", "a  \nb\n\nc\n\nd\n\ne"),
        ("<i>a</i><i>b</i> <b><b>c </b></b>d", "*ab* **c** d"),
        ("<p>\u3000満潮<br>\u3000干潮\u3000<h2>\u3000潮</h2>", "満潮  \n干潮\n\n## 潮"),
        ("<b>「重要」</b>です", "「**重要**」です"),
        (
            "<table><tr><td colspan=2>a<tr><td><a href=#>b</a><br><a href=#>c</a><br><a href=#>d</a><td>e</table>",
            f"a\n\n[b]({BASE})  \n[c]({BASE})  \n[d]({BASE})\n\ne",
        ),
        ("潮は<b>重要。</b>です", "潮は**重要**。です"),
        ("これは<b>「重要」</b>です", "これは「**重要**」です"),
        ("<code><a href=#f>f</a>()</code>", f"[`f`]({BASE}#f)`()`"),
        ("<a href='https://me:pw@b.example/x y#z'>a</a>", "[a](https://b.example/x%20y#z)"),
        ("<a href=' java\nscript:go()'>a</a> <a href='http://['>b</a>", "a b"),
        ("<img alt=Pier src='data:,x' data-src=p.png>", "![Pier](https://port.example/docs/p.png)"),
        ("<img alt=Pier src='data:,x'><img src=p.png>", "![Pier](<>)"),
    ],
)
def test_structure_is_kept(html: str, markdown: str) -> None:
    assert written(html) == markdown


def test_links_stay_relative_without_a_base() -> None:
    assert (
        written("<a href=../b#c>a</a> <a href=//me:pw@b.example/>b</a>", "")
        == "[a](../b#c) [b](//b.example/)"
    )


@pytest.mark.parametrize(
    "text",
    ["# a", "1. a", "- a", "*a* _b_ `c`", "[a](b)", "&lt;b&gt;a&lt;/b&gt;", "&amp;amp;", "---", "~~a~~ \\"],
)
def test_text_that_looks_like_markup_stays_text(text: str) -> None:
    assert parsed_back(f"<p>{text}") == f"<p>{text}</p>"


def test_spanned_cells_leave_the_others_in_their_columns() -> None:
    rows = "<tr><th>a<th colspan=2>b<tr><td rowspan=2>c<td><code>d|e</code><td><p>f<p>g<tr><td>h<td>i"
    assert written(f"<table><caption>t</caption>{rows}</table>").splitlines() == [
        "t",
        "",
        "| a | b |  |",
        "| --- | --- | --- |",
        "| c | `d\\|e` | f g |",
        "|  | h | i |",
    ]


def test_a_row_of_data_is_not_made_a_header() -> None:
    assert "<tbody><tr><td>a</td>" in parsed_back("<table><tr><td>a<td>b<tr><td>c<td>d</table>")


@pytest.mark.parametrize(
    "html",
    [
        "<table>" + "<tr><td colspan=99999 rowspan=99999>w<td>w" * 300,
        "<table><tr>" + "<td>w" * 300 + "<tr><td>w" * 300,
        "<ul><li>w" * 600,
        "<blockquote>w " * 600,
        "<table><tr><th>w<td>w<tr><td>" * 300,
    ],
    ids=["spans", "ragged", "lists", "quotes", "tables"],
)
def test_odd_pages_keep_their_words_at_a_bounded_size(html: str) -> None:
    assert len(written(html)) < 5 * len(html)
    assert parsed_back(html).count("w") == html.count(">w")


@pytest.mark.parametrize("before", ["<blockquote>b</blockquote>", "<ul><li>b</ul>", ""])
def test_a_table_in_a_list_item_stays_a_table(before: str) -> None:
    assert "<td>e</td>" in parsed_back(f"<ul><li>a{before}<table><tr><th>c<th>d<tr><td>e<td>f</table></ul>")
