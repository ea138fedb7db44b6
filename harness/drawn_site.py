"""A shop that a script draws: every path gets the same shell, and the bundle fills it from JSON."""

import json

from tidecrawl.infra.simweb import Host, Text

SHELL = """<!doctype html><html lang="ja"><title>みなと商店</title><link rel="stylesheet" href="/app.css">
<div id="root"></div><noscript>JavaScript を有効にしてください。</noscript><script src="/bundle.js"></script></html>"""
_BUNDLE = """
const number = Number(location.pathname.split("/")[2] || 0);
fetch("/private/visit").catch(() => {});
new Image().src = "/logo.png";
%s
fetch(`/api/${number}.json`).then(response => response.json()).then(item => {
  const offer = {"@type": "Offer", price: item.price, priceCurrency: "JPY"};
  const data = {"@context": "https://schema.org", "@type": "Product", name: item.name, sku: item.sku, offers: offer};
  document.title = item.name;
  document.getElementById("root").innerHTML = `<main><h1>${item.name}</h1><p class="price">${item.price}円</p>
    <p>${item.text}</p><button>カートに入れる</button></main>
    <nav>${item.others.map(other => `<a href="/item/${other}">商品 ${other}</a>`).join(" ")}</nav>
    <script type="application/ld+json">${JSON.stringify(data)}<\\/script>`;
});
"""
_PRYING = """
for (const attempt of [
  url => fetch(url), url => fetch(url, {method: "POST", body: "x"}), url => navigator.sendBeacon(url),
  url => new WebSocket(url.replace("http", "ws")), url => new EventSource(url), url => import(url),
  url => { document.head.appendChild(document.createElement("iframe")).src = url; },
]) { try { attempt("%s")?.catch?.(() => {}); } catch {} }
"""


def text_of(number: int) -> str:
    return f"第{number}便の船が朝に運んだ品です。港の倉で一つずつ確かめてから、その日のうちに発送します。"


def drawn_site(pages: int, *, price: int = 1000, pries_at: str = "", latency: float = 0) -> Host:
    """Page n is /item/n, and links to three more. With `pries_at`, each tries many ways to reach that URL."""
    routes = {
        "/bundle.js": Text(_BUNDLE % (pries_at and _PRYING % pries_at), content_type="text/javascript"),
        "/app.css": Text("main {margin: auto}", content_type="text/css"),
    }
    for number in range(pages):
        item = {
            "name": f"港の品 {number}",
            "sku": f"M-{number}",
            "price": price + number,
            "text": text_of(number),
        }
        item["others"] = [other for other in range(3 * number + 1, 3 * number + 4) if other < pages]
        routes[f"/api/{number}.json"] = Text(json.dumps(item), content_type="application/json")
    return Host(
        latency=latency,
        robots=Text("User-agent: *\nDisallow: /private/\n"),
        routes=routes,
        default=Text(SHELL, content_type="text/html; charset=utf-8"),
    )
