"""Which blocks of a page are its text: each kind of content, in each language and frame."""

import pytest

from tests.support.framed_pages import ENGLISH, JAPANESE, framed, links, read_page, story

# The markup that stands between the halves of an article, and the fields that it must add to the text.
PARTS = {
    "section on cookies": "<section id=cookie-policy><h2>{heading}</h2><p>{extra}</p></section>",
    "section on sharing": "<section id=sharing-the-cost><h2>{heading}</h2><p>{extra}</p></section>",
    "section on comments": "<section id=comments-from-the-council><h2>{heading}</h2><p>{extra}</p></section>",
    "heading named comments": "<h2 id=comments>{heading}</h2><p>{extra}</p>",
    "warning": "<div class='admonition warning'><p class=admonition-title>{heading}</p><p>{extra}</p></div>",
    "warning in aside": "<aside class='callout warning'><p>{extra}</p></aside>",
    "note by role": "<aside role=note><p>{extra}</p></aside>",
    "alert": "<div class='alert alert-danger' role=alert>{extra}</div>",
    "details": "<details><summary>{question}</summary><p>{extra}</p></details>",
    "hidden answer": "<h3>{question}</h3><div hidden><p>{extra}</p></div>",
    "accordion": "<div class=accordion><button aria-expanded=false>{question}</button>"
    "<div class=accordion-panel style='display:none'><p>{extra}</p></div></div>",
    "tabs": "<div class=tabs><div role=tabpanel><p>{note}</p></div>"
    "<div role=tabpanel hidden><p>{extra}</p></div></div>",
    "links after a colon": "<p>{heading}:</p>{links}",
    "links under a heading": "<h2>{heading}</h2>{links}",
    "links after a sentence": "<p>{extra}</p>{links}",
    "linked heading": "<h2><a href=#summer>{heading}</a></h2>",
    "short lines": "<h2>{heading}</h2><p>{short}</p>",
    "list": "<ul><li>{short}<li><p>{heading}</ul>",
    "table": "<table><tr><td>{heading}<td>{short}</table>",
    "code": "<pre>{short}</pre>",
}
ENDINGS = {
    "footnotes": "<section class=footnotes><ol><li id=fn1><p>{note} <a href=#r1>↩</a></p></li></ol></section>",
    "footnote in aside": "<aside class=footnote role=doc-footnote><p>{note}</p></aside>",
    "endnotes in footer": "<footer class=footnotes role=doc-endnotes><ol><li>{note}</li></ol></footer>",
    "footnote without a name": "<hr><ol><li id=fn1>{note}</li></ol>",
    "links after a colon": "<p>{heading}:</p>{links}",
}
JUNK = {
    "hidden": "<div hidden><p>{extra}</p></div>",
    "not displayed": "<div style='display: none'><p>{extra}</p></div>",
    "related": "<div class=relatedPosts><p>{extra}</p></div>",
    "script": "<script>show('{extra}')</script>",
}


@pytest.fixture(params=[ENGLISH, JAPANESE], ids=["en", "ja"])
def words(request):
    return request.param


@pytest.fixture(params=["both", "tags", "names"])
def style(request):
    return request.param


def filled(words, part):
    """The markup, and the texts that it has."""
    texts = {"heading": words.heading, "short": words.short, "question": words.question}
    texts |= {"extra": words.lines[8], "note": words.lines[9]}
    wanted = [text for name, text in texts.items() if f"{{{name}}}" in part]
    return part.format(links=links(words.links), **texts), wanted + words.links * ("{links}" in part)


def check(words, page, wanted=(), unwanted=()):
    found = read_page(page)
    for text in (found.text, found.markdown):
        assert [each for each in [*words.lines[:8], *wanted] if each not in text] == []
        assert [each for each in [*words.junk, *unwanted] if each in text] == []


@pytest.mark.parametrize("kind", PARTS)
def test_a_part_within_an_article_is_kept(words, style, kind):
    part, wanted = filled(words, PARTS[kind])
    check(
        words, framed(words, style, story(words, words.paragraphs(0, 4) + part + words.paragraphs(4))), wanted
    )


@pytest.mark.parametrize("kind", ENDINGS)
def test_a_part_that_ends_an_article_is_kept(words, style, kind):
    part, wanted = filled(words, ENDINGS[kind])
    check(words, framed(words, style, story(words, words.paragraphs() + part)), wanted)


@pytest.mark.parametrize("kind", JUNK)
def test_junk_within_an_article_is_left_out(words, style, kind):
    part, unwanted = filled(words, JUNK[kind])
    body = words.paragraphs(0, 4) + part + words.paragraphs(4)
    check(words, framed(words, style, story(words, body)), unwanted=unwanted)


@pytest.mark.parametrize("name", ["", " class=article-body", " class=text"])
@pytest.mark.parametrize("cut", [2, 6])
def test_an_article_split_by_adverts_is_whole(words, style, name, cut):
    advert = f"<div class=ad-slot><span>{words.advert}</span><iframe src=/ad></iframe></div>"
    halves = [
        f"<div><div{name}>{half}</div></div>" for half in (words.paragraphs(0, cut), words.paragraphs(cut))
    ]
    check(
        words,
        framed(words, style, f"<article class=post><h1>{words.title}</h1>{advert.join(halves)}</article>"),
    )


@pytest.mark.parametrize("comments", [0, 3])
def test_an_article_inside_aside_is_read(words, style, comments):
    check(words, framed(words, style, f"<aside id=page>{story(words, words.paragraphs())}</aside>", comments))


def test_a_heading_and_a_short_paragraph_before_a_long_one_are_kept(words, style):
    body = f"<h2>{words.heading}</h2><p>{words.short}</p><p>{' '.join(words.lines[:8])}</p>"
    check(words, framed(words, style, story(words, body)), [words.heading, words.short])


def test_comments_are_left_out_however_long(words, style):
    check(words, framed(words, style, story(words, words.paragraphs()), comments=40))


def test_an_article_inside_a_part_named_for_comments_is_read(words, style):
    check(
        words,
        framed(words, style, f"<div class=page-and-comments>{story(words, words.paragraphs())}</div>", 0),
    )


@pytest.mark.parametrize("names", ["has-comments tag-menu", "entry comments-open", "a\0b &#0; ｎａｖ"])
def test_a_class_that_says_what_a_page_has_names_no_aside(words, names):
    check(words, framed(words, "both", f"<div class='{names}'>{words.paragraphs()}</div>"))


@pytest.mark.parametrize("splash", ["<div id=splash><img src=/wait.svg></div>", "<div id=app>Loading…</div>"])
@pytest.mark.parametrize("name", ["", " class=post"])
def test_posts_in_noscript_behind_a_splash_are_read(words, splash, name):
    posts = "".join(f"<div{name}><b>Kim</b><p>{line}</p></div>" for line in words.lines[:8])
    page = f"<title>{words.title}</title><body>{splash}<noscript><h1>{words.title}</h1>{posts}</noscript>"
    check(words, page, unwanted=["Loading"])


@pytest.mark.parametrize("place", ["<body>", "</title>"])
def test_a_self_closed_iframe_in_noscript_does_not_swallow_the_page(words, place):
    page = framed(words, "both", story(words, words.paragraphs()))
    check(words, page.replace(place, f"{place}<noscript><iframe src='https://tags.example/ns'/></noscript>"))


@pytest.mark.parametrize(
    ("bar", "word"),
    [
        ("<div><a href=a>Prev</a> <a href=b>Up</a> <a href=c>Next</a></div>", "Prev"),
        ("<table><tr><td><a href=a>Prev</a><td><a href=b>Up</a><td><a href=c>Next</a></table>", "Prev"),
        (
            "<p>Next: <a href=a>Fares</a>, Previous: <a href=b>Quays</a>, Up: <a href=c>Ferries</a></p>",
            "Quays",
        ),
        ("<p><a href=a>前へ</a> | <a href=b>上へ</a> | <a href=c>次へ</a></p>", "前へ"),
        ("<p><a href=/edit>Edit this page</a></p>", "Edit"),
    ],
)
@pytest.mark.parametrize("head", ["", "<meta name=generator content='DocBook XSL'>"])
def test_links_to_the_pages_around_are_left_out(words, bar, word, head):
    page = f"<title>{words.title}</title>{head}<body>{bar}<h1>{words.title}</h1>{words.paragraphs()}{bar}"
    check(words, page, unwanted=[word])


def test_lines_that_only_breaks_part():
    lines = ["朝。", *JAPANESE.lines[:8], "夜。"]
    page = f"{links(JAPANESE.menu)}<div>{'<br>'.join(lines)}</div>{links(JAPANESE.menu)}"
    assert read_page(page).text.splitlines() == lines


@pytest.mark.parametrize(
    ("inside", "lines"),
    [
        ("<ul><li>High<li>Low</ul>", ["- High", "- Low"]),
        ("<table><tr><td>High<td>6.1 m</table>", ["| High | 6.1 m |"]),
        ("<pre>if high:\n    sail()</pre>", ["if high:", "    sail()"]),
        ("<p><ruby>潮<rt>しお</rt></ruby>が<b>引く</b></p>", ["潮が引く"]),
        ("<p>See <a href=/t>the table</a> for each day.</p>", ["See the table for each day."]),
        ("<p>&lt;script&gt;<script>sail()</script></p>", ["<script>"]),
    ],
)
def test_how_a_block_is_written(inside, lines):
    menu = links(ENGLISH.menu)
    page = f"{menu}<div>{ENGLISH.paragraphs(0, 4)}{inside}{ENGLISH.paragraphs(4)}</div>{menu}"
    assert read_page(page).text.splitlines() == [*ENGLISH.lines[:4], *lines, *ENGLISH.lines[4:8]]


def test_a_very_deep_page_is_read():
    check(ENGLISH, "<div>" * 3000 + ENGLISH.paragraphs())
