import pytest

from tidecrawl.agents.replay.versions import missing

PLAIN = "5+trafilatura-2.0.0"


@pytest.mark.parametrize(
    ("column", "stored", "now", "lacking"),
    [
        ("extractor", f"{PLAIN}+markdown", PLAIN, ["extract.markdown"]),
        ("extractor", f"{PLAIN}+a-0123abcd+b-0123abcd", f"{PLAIN}+b-0123abcd", ["`a` in extract.analyses"]),
        ("extractor", f"{PLAIN}+a-0123abcd+a-4567abcd", f"{PLAIN}+a-0123abcd", ["`a` in extract.analyses"]),
        ("extractor", f"{PLAIN}+a-0123abcd", "6+trafilatura-2.1.0+markdown+a-ffffffff", []),
        ("reader", "3+stock-0123abcd", "3", ["`stock` in parse.functions"]),
        ("judge", "1+files-0123abcd", "1", ["files of your own in [judge]"]),
        ("judge", "1+files-0123abcd", "1+files-ffffffff+categories", []),
        ("judge", "1+files-0123abcd+categories+brands", "1+files-ffffffff+categories", ["judge.brands"]),
    ],
)
def test_what_a_replay_lacks(column, stored, now, lacking):
    assert missing(column, stored, now) == lacking
