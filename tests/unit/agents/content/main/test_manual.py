"""What tells a manual, and what of its page is content."""

import pytest

from tests.support.framed_pages import ENGLISH, JAPANESE, framed, links, read_page, story
from tidecrawl.agents.content.main.manual import is_made_as_manual
from tidecrawl.agents.content.parsing import parse

GENERATOR = "<meta name=generator content='Docutils 0.19'>"
CODE = "<pre>ferry --sail</pre>"
DATED = "<meta property=article:published_time content=2024-03-01>"


@pytest.mark.parametrize(
    ("markup", "is_manual"),
    [
        (GENERATOR, True),
        (CODE, True),
        ("<script src=https://counter.example/a.js></script>" + CODE * 2, True),
        ("<script src=static/search.js></script>" + CODE, True),
        ("<a accesskey=U href=ch1.html>Up</a>", True),
        ("<meta property=og:title content=Fares><h1>Fares<a class=headerlink href=#f>¶</a></h1>", True),
        ("<h1>Fares</h1><p>Two pounds.</p>", False),
        (GENERATOR + DATED, False),
        ("<meta name=generator content=Wiki><a accesskey=u href=/upload>Upload</a>", False),
        ("<meta name=generator content='WordPress 6'>" + CODE, False),
        ("<script src=https://ads.example/a.js></script>" + CODE, False),
        ("<time>1 March</time>" + CODE, False),
        (CODE + "<textarea></textarea>", False),
    ],
)
def test_what_tells_a_manual(markup, is_manual):
    assert is_made_as_manual(parse(markup)) == is_manual


@pytest.mark.parametrize("words", [ENGLISH, JAPANESE], ids=["en", "ja"])
@pytest.mark.parametrize("head", ["", GENERATOR])
@pytest.mark.parametrize("subject", ["cookie-objects", "comments", "sharing-state", "file-menu", "search"])
@pytest.mark.parametrize("tag", ["section", "div"])
def test_a_manual_is_read_whole_without_its_frame(words, head, subject, tag):
    page = (
        f"<title>{words.title}</title>{head}<body><div>{words.advert}</div><div class=menu>{links(words.menu)}</div>"
        f"<div><h1>{words.title}</h1><p>{words.short}</p>"
        "<h2>Contents</h2><ul><li><a href=#a>First part</a><li><a href=#b>Second part</a></ul>"
        f"{words.paragraphs(0, 6)}{CODE}"
        f"<{tag} id={subject}><h2>{words.heading}</h2>{words.paragraphs(6)}</{tag}>{links(words.links)}</div>"
        f"<div id=sidebar><h3>{words.teaser}</h3>{links(words.menu)}</div><div id=footer>{words.rights}</div>"
    )
    found = read_page(page)
    assert found.page_type == "documentation"
    assert found.text.splitlines() == [
        *(words.title, words.short, *words.lines[:6], "ferry --sail", words.heading, *words.lines[6:8]),
        *(f"- {label}" for label in words.links),
    ]


def test_a_page_that_is_only_a_table_of_contents_keeps_it():
    text = read_page(f"{GENERATOR}<h1>Ferries</h1><div class=toc>{links(ENGLISH.links)}</div>").text
    assert text.splitlines() == ["Ferries", *(f"- {label}" for label in ENGLISH.links)]


@pytest.mark.parametrize("head", [GENERATOR, GENERATOR + DATED])
def test_a_blog_made_by_a_manuals_generator_has_no_frame_or_comments(head):
    text = read_page(framed(ENGLISH, "both", story(ENGLISH, ENGLISH.paragraphs()), head=head)).text
    assert [line for line in text.splitlines() if line != ENGLISH.title] == ENGLISH.lines[:8]
