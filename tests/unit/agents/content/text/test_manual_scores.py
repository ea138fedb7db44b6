import pytest

from harness.scores.manuals import missed, true_parts

PAGE = """<div class=navheader><p>Prev</p></div><h2>Tides<a href=#t>¶</a></h2>
<p>High water.</p><p>High water.</p><p>It holds 10<sup>6</sup> litres.</p><pre>if a:\n  b\n</pre>"""
TEXT = "Tides\nHigh water.\nHigh water.\nIt holds 10^6 litres."
MARKDOWN = "## Tides\n\n```\nif a:\n  b\n```"


@pytest.mark.parametrize(
    ("text", "markdown", "misses"),
    [
        (TEXT, MARKDOWN, []),
        (TEXT.replace("High water.", "", 1), MARKDOWN, ["High water."]),
        (TEXT.replace("^6", ""), MARKDOWN, ["It holds 106 litres."]),
        (TEXT, MARKDOWN.replace("##", "#"), ["## Tides"]),
        (TEXT, MARKDOWN.replace("  b", "b"), ["if a:\n  b"]),
    ],
)
def test_only_a_whole_part_counts(text: str, markdown: str, misses: list[str]) -> None:
    assert [str(part) for part in missed(true_parts(PAGE), text, markdown)] == misses
