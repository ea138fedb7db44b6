"""Made-up articles in English and Japanese. The same address always gives the same one."""

import html
import itertools
import random

_ENGLISH = (
    ("The harbour office", "A retired teacher", "The town council", "Our neighbour", "The night ferry's crew",
     "A visiting geologist", "The oldest bakery", "The school orchestra", "A young carpenter", "The museum"),
    ("has described", "quietly restored", "wrote at length about", "raised money for", "took photographs of",
     "argued for", "spent the winter studying", "drew a careful map of", "will soon reopen", "asked about"),
    ("the old lighthouse", "a footpath along the river", "the covered market", "an orchard above the bay",
     "the railway bridge", "a garden behind the library", "the tidal mill", "the northern sea wall"),
    ("before the spring rains.", "with help from many volunteers.", "for the first time in years.",
     "although few expected it.", "while the weather was still mild.", "after a long public meeting."),
)  # fmt: skip
_JAPANESE = (
    ("今年の春、", "先週の日曜日、", "長い話し合いの末、", "雨上がりの朝、", "十年ぶりに、", "祭りの前に、"),
    ("港の職員は", "町の図書館は", "若い大工たちは", "近所のパン屋は", "地元の高校生は", "旅の写真家は",
     "商店街の人々は", "退職した先生は"),
    ("古い灯台について", "川沿いの遊歩道について", "駅前の朝市について", "丘の上の果樹園について",
     "木造の橋について", "海辺の水車小屋について", "神社の裏庭について", "北側の防波堤について"),
    ("詳しい記録をまとめました。", "住民の意見を聞きました。", "新しい計画を発表しました。",
     "小さな展示会を開きました。", "時間をかけて調べました。", "子どもたちに語りました。"),
)  # fmt: skip
_SENTENCES = {
    "en": [" ".join(words) + " " for words in itertools.product(*_ENGLISH)],
    "ja": ["".join(words) for words in itertools.product(*_JAPANESE)],
}
_LABELS = {"en": ("Notes from", "Home", "Read more"), "ja": ("町の便り", "ホーム", "続きを読む")}


def article(address: str, size: int, language: str | None, encoding: str, declare: bool = True) -> bytes:
    """A page of exactly `size` bytes, or the least that holds one paragraph. Its title has the address."""
    chance = random.Random(address)
    language = language or chance.choice(("en", "en", "ja"))
    heading, home, more = _LABELS[language]
    title = f"{heading} {html.escape(address)}"
    links = "".join(f'<a href="/page/{chance.randrange(100_000)}">{more}</a> ' for _ in range(3))
    charset = f'<meta charset="{encoding}">' if declare else ""

    def encode(text: str) -> bytes:
        return text.encode(encoding, "xmlcharrefreplace")

    top = encode(
        f'<!doctype html><html lang="{language}"><head>{charset}<title>{title}</title></head>'
        f'<body><nav><a href="/">{home}</a></nav><article><h1>{title}</h1>'
    )
    bottom = encode(f"</article><footer>{links}</footer></body></html>")
    room = size - len(top) - len(bottom)
    paragraphs: list[bytes] = []
    while True:
        paragraph = encode(f"<p>{''.join(chance.choices(_SENTENCES[language], k=4)).rstrip()}</p>")
        if paragraphs and len(paragraph) > room:
            return b"".join((top, *paragraphs, b" " * room, bottom))
        paragraphs.append(paragraph)
        room -= len(paragraph)
