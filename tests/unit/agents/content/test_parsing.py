from datetime import UTC, datetime

import pytest

from tidecrawl.agents.content.anchors import anchors_of
from tidecrawl.agents.content.main.blocks import Outline
from tidecrawl.agents.content.main.trafilatura_blocks import chosen_by_trafilatura
from tidecrawl.agents.content.parsing import MAX_DEPTH, parse
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.link_digests import link_digests
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.agents.parse.page_products import read
from tidecrawl.agents.parse.worker_messages import Body
from tidecrawl.schemas.bodies import pack, unpack

URL = "https://example.com/"
MATHML = "http://www.w3.org/1998/Math/MathML"
XHTML = {
    "self-closed": ('<script src="a"/><title/><a id="x"/><div/>b', '<a id="x"></a><div></div>b'),
    "a > in a value": ('<i title="a>b" />c', '<i title="a&gt;b"></i>c'),
    "void with an end tag": ("a<br></br>b<br/>", "a<br>b<br>"),
    "CDATA": ("<p><![CDATA[a <b/> &amp;]]></p>", "<p>a &lt;b/&gt; &amp;amp;</p>"),
    "CDATA in a script": ('<script><![CDATA["</script><p>no"]]></script>a', "a"),
    "a comment": ("a<!-- <![CDATA[ -->b<![CDATA[c]]>", "abc"),
    "an instruction": ('<?xml version="1.0"?><?pi a > b ?>a', "a"),
    "a doctype's subset": ('<!DOCTYPE html [<!ENTITY a "b">]><p>a</p>', "<p>a</p>"),
    "a prefix": (f'<html xmlns:m="{MATHML}"><m:math><m:mi>x</m:mi></m:math>', "<math><mi>x</mi></math>"),
    "ill-formed": ("<p>a & b < c<a href=/d/>e</a>&nbsp;", '<p>a &amp; b &lt; c<a href="/d/">e</a>&nbsp;</p>'),
    "unended CDATA": ("<![CDATA[a<b>c</b>", "a<b>c</b>"),
}


@pytest.mark.parametrize(("source", "body"), XHTML.values(), ids=XHTML)
def test_xhtml(source, body):
    assert parse(source, xhtml=True).select_one("body").inner_html == body


def test_a_script_in_xhtml_has_character_references_outside_cdata():
    assert parse("<script>a &amp; <![CDATA[&amp;]]></script>", xhtml=True).text == "a & &amp;"


@pytest.mark.parametrize(
    "opening",
    ["<font size=2>", "<div>", "<ul><li>", "<table><tr><td>", "<x-y><b>", "<div><span>", "<blockquote><p>"],
)
def test_deep_nesting_keeps_text_in_order_and_in_its_element(opening):
    words = [f"w{number}" for number in range(1500)]
    end = "<script>code</script><h2>Heading</h2><a href=b>link</a>"
    page = parse("".join(f"{opening}{word} " for word in words) + end)
    assert [each.text for each in page.select("script, h2, a")] == ["code", "Heading", "link"]
    assert page.text.split()[:-1] == words
    assert len(list(page.select_one("a").ancestors)) < MAX_DEPTH


def test_what_follows_a_deep_part_is_outside_it():
    page = parse("<div id=all><div id=deep>" + "<div>a" * 900 + "</div>" * 901 + "<p>b</p></div>c")
    assert (page.select_one("#deep").text, page.select_one("#all > p").text) == ("a" * 900, "b")


def test_links_are_found_in_shadow_roots_and_not_in_other_templates():
    source = "<div><template shadowrootmode=closed><a href=a>A</a></template></div><template><a href=b>B</a>"
    assert [link.target for link in anchors_of(parse(source), URL, "utf-8").links] == [URL + "a"]


@pytest.mark.parametrize(
    ("button", "digest"), [("disabled", "06676ba2cbc25470"), ('disabled=""', "3890dbfe95703ede")]
)
def test_link_digests_are_those_that_are_stored(button, digest):
    source = f"<a href=a>A</a><button {button}>Buy</button>"
    assert link_digests(parse(source), URL, source) == [digest]


@pytest.mark.parametrize(("count", "refused"), [(1000, False), (1001, True)])
def test_only_lxml_is_spared_an_element_with_many_attributes(count, refused):
    packed = pack(f"<p {' '.join(f'a{n}=1' for n in range(count))}>High water at noon.".encode())
    usual, by_lxml = (
        read_body(packed, datetime.now(UTC), URL, "text/html", "", Asked(own_reader=each))
        for each in (True, False)
    )
    assert usual.text == by_lxml.text == "High water at noon."
    assert chosen_by_trafilatura(Outline(parse(unpack(packed).decode()).select_one("body"))).any() != refused
    assert read(Body(URL, "text/html", packed)).too_complex == refused
