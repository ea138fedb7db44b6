"""Page frames with menus, sidebars, comments and footers, in English and Japanese, to put a text in."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked, Content
from tidecrawl.schemas.bodies import pack


class Wording(NamedTuple):
    language: str
    title: str
    lines: list[str]
    heading: str
    short: str
    question: str
    links: list[str]
    menu: list[str]
    teaser: str
    comments: str
    comment: str
    advert: str
    rights: str

    @property
    def junk(self) -> list[str]:
        return [*self.menu, self.teaser, self.comment, self.advert, self.rights]

    def paragraphs(self, start: int = 0, end: int = 8) -> str:
        return "".join(f"<p>{line}</p>" for line in self.lines[start:end])


ENGLISH = Wording(
    "en",
    "The ferry returns to the island",
    [
        "The island ferry sailed again on Tuesday, eleven weeks after a winter storm tore its ramp away.",
        "Residents had relied on a chartered launch, which carried twelve people at a time and took no vehicles.",
        "The new ramp rests on a floating pontoon, so that lorries can board at any state of the tide.",
        "Divers spent most of February clearing the wreckage, working in water so cloudy that they went by touch.",
        "The council paid for the work from its reserves, and hopes to recover half of it from its insurers.",
        "Shopkeepers say that their takings fell by a third, although the bakery did well out of the builders.",
        "A later evening crossing will be tried from June, if enough crew can be found to work the additional shift.",
        "The old ramp has been cut up for scrap, apart from one bollard that now stands outside the village school.",
        "Never drive onto the pontoon while the amber lamp is flashing, because the deck may still be moving.",
        "The count includes the two days in January on which the launch could not sail either.",
    ],
    "What happens in summer",
    "It is back.",
    "Can I bring a bicycle?",
    ["Summer timetable", "Fares for vehicles", "Report of the divers", "Map of the quay", "Winter rules"],
    ["Front page", "Local sport", "Weather maps", "Obituaries", "Puzzles", "Contact the desk"],
    "Ten gardens to visit this spring",
    "3 comments",
    "I waited two hours for that launch in the rain, and honestly nobody at the council seemed to care one bit!",
    "Advertisement",
    "© 2024 Coast Courier Ltd. All rights reserved.",
)
JAPANESE = Wording(
    "ja",
    "島のフェリーが運航を再開",
    [
        "冬の嵐で桟橋の可動橋が壊れてから十一週間ぶりに、島のフェリーが火曜日に運航を再開した。",
        "住民はこれまで十二人乗りの小型船に頼っていたが、車を運ぶことはまったくできなかった。",
        "新しい可動橋は浮き桟橋の上に載っており、潮の高さにかかわらずトラックが乗り込める。",
        "潜水士は二月の大半を残骸の撤去に費やし、濁った水の中でほとんど手探りの作業を続けた。",
        "町は工事費を積立金から支出しており、そのおよそ半分を保険で取り戻したいとしている。",
        "商店の売り上げは三割ほど落ち込んだが、パン屋だけは足止めされた作業員でにぎわったという。",
        "乗組員を確保できれば、六月からは夜の遅い時間帯にも一往復を試験的に増やす予定だ。",
        "古い可動橋は解体されたが、係船柱の一本だけは記念として村の小学校の前に残された。",
        "黄色いランプが点滅している間は床が動くことがあるため、浮き桟橋に車を乗り入れてはいけない。",
        "この日数には、小型船も欠航した一月の二日間を含む。",
    ],
    "夏の予定",
    "船が戻った。",
    "自転車は載せられますか？",
    ["夏の時刻表", "車両の運賃", "潜水調査の報告書", "岸壁の地図", "冬季の規則"],
    ["トップページ", "スポーツ", "天気図", "おくやみ", "パズル", "お問い合わせ"],
    "この春に訪ねたい庭園十選",
    "コメント 3件",
    "雨の中で小型船を二時間も待ちました。正直なところ、役場の人は誰も気にしていないように見えましたよ！",
    "広告",
    "© 2024 海岸新報社 無断転載を禁じます",
)


def links(labels: list[str]) -> str:
    return (
        "<ul>" + "".join(f"<li><a href=/p/{at}>{each}</a></li>" for at, each in enumerate(labels)) + "</ul>"
    )


def framed(words: Wording, style: str, content: str, comments: int = 3, head: str = "") -> str:
    """The styles are `tags` for HTML's own elements, `names` for named `div` elements, and `both`."""
    comment = "<div class=comment><b>Kim</b> <span class=date>2024-03-0{}</span><p>{} ({})</p></div>"
    talk = "".join(comment.format(at % 9 + 1, words.comment, at) for at in range(comments))
    if talk:
        talk = f"<section id=comments><h2>{words.comments}</h2>{talk}<form><textarea></textarea></form></section>"
    page = (
        f"<header class=site-header><a href=/><img src=/logo.png></a><nav class=menu>{links(words.menu)}</nav></header>"
        f"<main class=content>{content}{talk}</main>"
        f"<aside class=sidebar>{links([f'{words.teaser} {at}' for at in range(5)])}</aside>"
        f"<footer class=site-footer>{links(words.menu[2:])}<p>{words.rights}</p></footer>"
    )
    if style == "tags":
        page = re.sub(r" class=(?:site-\w+|menu|content|sidebar|post|entry-content)>", ">", page)
    elif style == "names":
        page = re.sub(
            r"<(/?)(?:header|nav|main|aside|footer|article)(?= class=(?:site|menu|content|side|post)|>)",
            r"<\1div",
            page.replace("</aside><footer", "</div><footer").replace("</aside>", "</aside >"),
        )
    return (
        f"<!doctype html><html lang={words.language}><head><meta charset=utf-8><title>{words.title} | Coast</title>"
        f"<script src=https://cdn.example/site.js></script>{head}</head><body>{page}</body></html>"
    )


def story(words: Wording, body: str) -> str:
    return f"<article class=post><h1>{words.title}</h1><div class=entry-content>{body}</div></article>"


def read_page(markup: str) -> Content:
    at, url = datetime(2024, 5, 1, tzinfo=UTC), "https://www.example.org/page"
    found = read_body(pack(markup.encode()), at, url, "text/html", "", Asked(markdown=True))
    assert isinstance(found, Content), found
    return found
