import unicodedata

import pytest
import turbohtml

from tidecrawl.agents.content.text.cleaning import clean

TEX = '<math><semantics><mi>x</mi><annotation encoding="application/x-tex">{}</annotation></semantics></math>'


def cleaned(html: str) -> str:
    document = turbohtml.parse(f"<body>{html}", allow_declarative_shadow_roots=False)
    clean(document)
    return document.text


def host(shadow: str, light: str = "", mode: str = "open") -> str:
    return f"<x-card><template shadowrootmode={mode}>{shadow}</template>{light}</x-card>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (host("a<slot></slot>c", "b"), "abc"),
        (host("a<slot></slot>c", "b", "closed"), "abc"),
        (host("<slot name=t>x</slot><slot></slot>", "b<i slot=t>a</i><i slot=none>x</i>"), "ab"),
        (host("<slot>fallback</slot>", " "), "fallback"),
        (host("a" + host("b<slot></slot>d", "<slot></slot>") + "e", "c"), "abcde"),
        (host("a<slot></slot>e", host("b<slot></slot>d", "c")), "abcde"),
        (host(host("<slot>a</slot>") + "<slot></slot>", "b"), "ab"),
    ],
)
def test_shadow_roots_are_read_in_place(html: str, text: str) -> None:
    assert cleaned(html) == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> litres", "10^6 litres"),
        ("<b>10</b><span><sup>-3</sup></span>", "10^-3"),
        ("1<sup>1</sup>/<sub>2</sub> or <sup>3</sup>/<sub>4</sub> cup", "1 1/2 or 3/4 cup"),
        ("2<sup>n+1</sup>", "2^(n+1)"),
        ("2<sup>2<sup>n</sup></sup>", "2^(2^n)"),
        ("40 m<sup>2</sup>", "40 m²"),
        ("1<sup>st</sup> and XIX<sup>e</sup>", "1st and XIXe"),
        ("$19<sup>99</sup>, $5.<sup>50</sup>", "$19.99, $5.50"),
        ("<sup>$</sup>19<sup>99</sup>", "$19.99"),
        ("H<sub>2</sub>O", "H₂O"),
        ("101<sub>2</sub> and x<sub>i</sub>", "101_2 and x_i"),
        ("in 1990<sup><a href=#n>1</a></sup>", "in 1990[1]"),
        ("it<a href=#n><sup>2</sup></a>", "it[2]"),
        ("tide<sup><a href=#n>[1]</a></sup>", "tide[1]"),
        ("in 1990.<sup>3</sup>", "in 1990.[3]"),
        ("<p>9</p><p><sup>1</sup>Measured", "91 Measured"),
        ("Gauges<sup>New</sup>", "Gauges New"),
        ("Tidal<sup>®</sup> Gauge<sup>TM</sup>", "Tidal® Gauge(TM)"),
    ],
)
def test_raised_and_lowered_text_keeps_its_meaning(html: str, text: str) -> None:
    assert cleaned(html) == text


def test_an_exponent_survives_the_folding_that_search_does() -> None:
    assert unicodedata.normalize("NFKC", cleaned("10<sup>2</sup> H<sub>2</sub>O")) == "10^2 H2O"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<math><msup><mn>10</mn><mn>6</mn></msup></math>", "10^6"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac></math>",
            "(a+1)/(√(2))",
        ),
        (f"<span class=katex><span>{TEX.format('x^2')}</span><span class=katex-html>x2</span></span>", "x^2"),
        (
            "<span class=mwe-math-element>"
            + TEX.format(r"{\displaystyle \pi r}")
            + "<img class=tex alt=x></span>",
            r"\pi r",
        ),
        (
            "<span class=MathJax_Preview>x</span><span class=MathJax>x2</span><script type=math/tex>x^2</script>",
            "x^2",
        ),
        (
            "<img class=math alt='a^2'> <img src=_images/math/1.png alt=b> <img class=context alt=photo>",
            "a^2 b ",
        ),
    ],
)
def test_a_formula_is_written_once(html: str, text: str) -> None:
    assert cleaned(html) == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<ruby>潮<rp>(</rp><rt>しお</rt><rp>)</rp></ruby>の", "潮の"),
        ("<h2>Tides<a href=#t>¶</a></h2>", "Tides"),
        ("<h2><a href=#t>#</a>Tides</h2>", "Tides"),
        ("<h2>Tides<a class=anchor href=#t>Permalink</a></h2>", "Tides"),
        ("<h2><a class=headerlink href=#t>Tides</a></h2>", "Tides"),
        ("<h2><a class=anchor href=#t>Anchor</a></h2>", "Anchor"),
        ("<p>See <a href=law#p3>§</a> 3", "See § 3"),
        ("<i class=material-icons>arrow_forward</i>Go<span class=list-symbols>on</span>", "Goon"),
    ],
)
def test_junk_goes_and_words_stay(html: str, text: str) -> None:
    assert cleaned(html) == text


@pytest.mark.parametrize(
    "html",
    [
        "<pre>if a:<br>  b</pre>",
        "<pre><div>if a:</div><div>  b</div></pre>",
        "<pre><div>if a:<br></div><div>  b<br></div></pre>",
        "<pre><div>if a:</div>\n<div>  b</div></pre>",
        "<pre><span class=line>if a:</span><span class=line>  b</span></pre>",
        "<pre><span class=linenos>1</span>if a:\n<span class=linenos>2</span>  b</pre>",
        "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>if a:\n  b</pre></table>",
        "<div><button>Copy</button><pre>if a:\n  b</pre></div>",
        "<p><code>if a:<br>\n&nbsp;&nbsp;b</code></p>",
        "<div class=syntaxhighlighter><table><tr><td class=gutter><div>1</div><div>2</div>"
        "<td class=code><div><div><code>if</code> a:</div><div>&nbsp;&nbsp;b</div></div></table></div>",
    ],
)
def test_code_has_its_lines_and_nothing_else(html: str) -> None:
    assert cleaned(html).rstrip("\n") == "if a:\n  b"


def test_filled_slots_nest_no_deeper_than_parsed_elements() -> None:
    html = "<x-card><template shadowrootmode=open><p><slot></slot></p></template>w" * 400
    document = turbohtml.parse(html, allow_declarative_shadow_roots=False)
    clean(document)
    assert document.text.count("w") == 400
    assert max(len(list(slot.ancestors)) for slot in document.select("slot")) < 520
