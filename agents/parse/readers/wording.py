"""The words by which shops in many languages, and their markup, name the parts of a product's page."""

import re


def _any(*parts: str) -> re.Pattern[str]:
    return re.compile("|".join(parts), re.IGNORECASE)


CART = _any(
    r"add to (?:shopping |my |your )?(?:cart|bag|basket|trolley)|buy (?:it )?now|add-?to-?(?:cart|basket|bag)|warenkorb legen",
    r"in den (?:warenkorb|einkaufswagen)|ajouter au panier|(?:añadir|agregar) a(?:l| la) (?:carrito|cesta|bolsa)",
    r"adicionar a?[oà] (?:carrinho|cesto|sacola)|aggiungi al carrello|in winkel(?:wagen|mand)|do koszyka|do košík",
    r"v košarico|adaug[aă] [iî]n co[sș]|в корзину|купить|kosárba|sepete ekle|i (?:varu|kund)(?:korg|vagn)|أضف إلى",
    r"^(?:buy|order now|comprar(?: \w+)?|(?:jetzt )?kaufen|acheter|acquista(?: ora)?|koupit|kúpiť|kup teraz|köp|køb|kjøp|osta)$",
    r"(?:カート|かご|カゴ|バッグ|バスケット)[にへ](?:入れる|追加)|購入手続き|今すぐ(?:購入|買う)|加入购物车|加入購物車|장바구니",
)
SKU_LABEL = re.compile(
    r"(?!(?:post|postal|zip|promo|coupon|discount|colou?r|error|bar) )(?:\w+ )?(?:sku|(?:item|product|article|art\.?|style|catalog(?:ue)?|stock|web) ?"
    r"(?:code|number|no\.?|num|id|#|ref)|code|ref(?:erence)?\.?|r[ée]f(?:[ée]rence|er[eê]ncia)?\.?|id (?:d[eou] )?produ\w+"
    r"|n(?:[°º.]|um[eé]ro|úmero) (?:d[eo]l? |de l'|d'|dell')?(?:art\w+|produ\w+|objet+o?|oggetto)(?: \w+)?|indeks|symbol"
    r"|art(?:ikel)?\.?[- ]?(?:nr\.?|nummer)|bestellnummer|varenummer|c[oó]d(?:igo|ice|e)?\.?(?: \w+){0,2}"
    r"|k[oó]d(?: \w+)?|šifra(?: \w+)?|cikkszám|артикул|код(?: товара)?|ürün kodu"
    r"|商品(?:番号|コード|管理番号|id|no\.?)|品番|注文コード|货号|商品编号|상품코드)",
    re.IGNORECASE,
)
MAKERS_LABEL = _any(
    r"(?:\w+ )?(?:model|part) ?(?:code|number|no\.?|#)?|mpn|ean|upc|gtin|isbn(?:-13)?|jan(?:コード)?|型番"
)
BRAND_LABEL = _any(
    r"brand|manufacturer|marke|hersteller|marque|marca|merk|бренд|производитель|ブランド名?|メーカー名?|品牌"
)
STOCK_LABEL = _any(r"availability|stock|disponibilit\w+|verfügbarkeit|在庫(?:状況|数)?")

# In class names and ids.
CART_NAME = _any(
    r"add.?(?:to|2).?(?:cart|basket|bag)|(?:cart|basket)[-_/]?add|buy.?(?:button|btn|now)|(?:button|btn).?(?:buy|cart)"
)
PRICE_NAME = _any(r"price|preis|prix|pre[cç]o|prezzo|prijs|cena|pret\b|fiyat|kakaku|amount")
PAID_NAME = _any(r"sale|now|current|final|our|special|actual|new|main|offer|deal|selling|buy")
FORMER_NAME = _any(
    r"(?<![a-z])(?:old|was|list|rrp|msrp|uvp|prev(?:ious)?|before|former|orig(?:inal)?|regular|retail)(?![a-z])",
    r"strike|line-?through|crossed|compare|(?:old|list|was)price",
)
ASIDE_NAME = _any(
    r"related|recomm|similar|upsell|cross-?sell|carousel|recent|viewed|accessor|mini-?cart|sponsor|footer|ranking",
    r"(?<![a-z])(?:nav|menu|modal|popup|popover|also|bundle)(?![a-z])",
)
HIDDEN_NAME = _any(r"(?<![a-z])(?:hidden|hide|d-none|invisible)(?![-a-z])")
CRUMBS_NAME = _any(r"bread|crumb|pankuzu|topic.?path|パンくず")
STOCK_NAME = _any(r"stock|availab|sold|inventory|zaiko")

# In the text around a price.
FORMER_WORDS = _any(
    r"\b(?:was|list price|rrp|msrp|uvp|statt|regular|original|antes|prix conseillé)\b|定価|通常価格|希望小売|参考価格|原价"
)
OTHER_SUM = _any(
    r"shipping|deliver|postage|\bsave|saving|\boff\b|month|/ ?mo\b|instal|\bover\b|orders|coupon|gift|credit|total|\bfee",
    r"versand|livraison|économ|env[ií]o|portes|spedizion|risparm|доставк|рассроч|\brat[ae]|送料|ポイント|以上|割引|引き|手数料|合計|月々",
)
WITH_TAX = _any(r"税込|incl?\.? ?(?:vat|tax|gst)|inkl|\bttc\b|s dph|с ндс")
WITHOUT_TAX = _any(r"税抜|税別|本体|excl?\.? ?(?:vat|tax|gst)|exkl|\bht\b|bez dph|brez ddv|netto|без ндс")
