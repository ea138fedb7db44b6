"""A product's page keeps its price, its description and its specifications."""

from datetime import UTC, datetime

from tidecrawl.agents.content.text.body import read_body
from tidecrawl.schemas.bodies import pack

MENU = "<ul id=gnav>" + "".join(f"<li><a href=/{n}>売り場{n}</a>" for n in range(6)) + "</ul>"
DESCRIPTION = "朝に揚がった真鯛を、その日のうちに三枚におろして凍らせました。刺身にも煮付けにも向きます。"
PAGE = f"""<title>真鯛の切り身｜浜の店</title>{MENU}<div id=main><h1>真鯛の切り身</h1>
<p class=price><span>2,480</span><span>円</span></p><button>かごに入れる</button>
<div class=goods_comment>{DESCRIPTION}</div><table><tr><th>内容量<td>500g<tr><th>産地<td>愛媛県</table>
<div class=recommend><h2>おすすめ</h2><a href=1>あじ 600円</a><a href=2>さば 700円</a></div></div>
<div id=footer><p>Copyright 2024 Hama</p></div>"""


def test_a_product_is_read_whole():
    lines = read_body(pack(PAGE.encode()), datetime.now(UTC), "", "text/html", "").text.splitlines()
    assert {"2,480円", DESCRIPTION, "| 内容量 | 500g |", "| 産地 | 愛媛県 |"} <= set(lines)
    assert not [line for line in lines if "売り場" in line or "Copyright" in line]
