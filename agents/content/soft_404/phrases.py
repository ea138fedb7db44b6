"""The ways in which a site says that a page does not exist.

A clause must be such a statement whole, so "How to fix a page not found" is none.
"""

import re
import unicodedata
from enum import IntEnum

_PAGE = r"(?:web ?)?(?:page|file|url|document|resource|content|article|post|product|item|address|path)"
_ASKED = (
    r"(?: (?:that |which )?you(?: are|'re| were|'ve| have)? (?:looking for|requested|asked for|wanted|entered"
    r"|(?:tried|trying) to \w+)| requested)?"
)
_STATEMENTS = (
    rf"(?:(?:the|this|that) )?(?:requested )?{_PAGE}{_ASKED} (?:(?:is |was )?not found"
    r"|(?:could ?not|couldn't|can ?not|can't) be (?:found|located)|(?:does not|doesn't) (?:seem to )?exist"
    r"|no longer exists|wasn't found)(?: (?:on this (?:server|site|website)|here|any ?more|or has (?:been )?moved))?",
    rf"(?:we |i )?(?:could ?not|couldn't|can ?not|can't|didn't|did not) (?:seem to )?find (?:the|this|that) "
    rf"(?:requested )?{_PAGE}{_ASKED}",
    rf"(?:there is )?no such {_PAGE}",
    # Japanese, Chinese and Korean
    r"(?:(?:お探しの|ご?指定(?:の|された))(?:記事|商品)"
    r"|(?:お探しの|ご?指定(?:の|された)|リクエストされた|アクセス(?:された|しようとした)|該当(?:の|する)|この|その)?"
    r"(?:ページ|ファイル|url)) ?[はがを]?"
    r"(?:見つかりません|みつかりません|見つけることができません|存在しません"
    r"|存在していません|ございません|ありません)(?:でした)?",
    r"(?:[您你]所?要?(?:访问|訪問|查找|请求|請求|找)的|该|該|此)?(?:页面|頁面|网页|網頁)(?:不存在|未找到|找不到|没有找到|沒有找到)了?",
    r"(?:找不到|未找到|无法找到|無法找到)(?:该|該|此|[您你]要的)?(?:页面|頁面|网页|網頁)",
    r"(?:요청하신 |해당 )?페이지(?:를 찾을 수 없(?:습니다|음)|가 존재하지 않습니다)",
    # German, Dutch and the Nordic languages
    r"(?:die |diese )?(?:(?:von ihnen )?(?:angeforderte|gesuchte|gewünschte|aufgerufene) )?(?:seite|datei) "
    r"(?:(?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?|(?:existiert|gibt es) (?:leider )?nicht(?: mehr)?)",
    r"(?:de |deze )?(?:opgevraagde )?pagina (?:(?:is |kan |kon )?niet (?:worden )?gevonden(?: worden)?|bestaat niet)",
    r"sidan (?:hittades inte|kunde inte hittas|kan inte hittas|finns inte)|fant ikke siden",
    r"siden? (?:(?:blev |ble )?ikke fun[dn]et|(?:findes|finnes) ikke|kunne ikke findes)",
    r"sivua ei (?:löydy|löytynyt|ole)|síða(?:n)? fannst ekki",
    # The Romance languages
    r"(?:la |cette )?page (?:demandée |que vous (?:re)?cherchez )?"
    r"(?:(?:est )?introuvable|non trouvée|n'existe (?:pas|plus)"
    r"|n'a pas été trouvée)",
    r"(?:la |a |esta )?p[áà]gina (?:solicitada |que (?:buscas?|(?:você )?procura) )?"
    r"(?:(?:no|não) (?:foi |fue )?(?:encontrada|existe|trobada)|no se (?:encuentra|ha encontrado|encontró))",
    r"no se (?:ha encontrado|encontró|encuentra|pudo encontrar) la página",
    r"(?:la |questa )?pagina (?:richiesta |che (?:cerchi|stai cercando) )?non (?:(?:è stata )?trovata|esiste)",
    r"pagina (?:nu a fost găsită|nu există|negăsită)",
    # The Slavic and Baltic languages
    r"(?:запрашиваемая |запрошенная |такая )?страница не (?:найдена|существует)|такой страницы (?:нет|не существует)",
    r"сторінк[ау] не (?:знайден[ао]|існує)|страницата не е (?:намерена|открита)|страница није пронађена",
    r"nie (?:znaleziono|odnaleziono|ma takiej) strony|strona (?:nie (?:została )?(?:z|od)naleziona|nie istnieje)",
    r"stránka (?:nenalezena|nebyla nalezena|neexistuje|sa nenašla|nebola nájdená)",
    r"stranica nije pronađena|strani ni mogoče najti|puslapis nerastas|lapa (?:nav|netika) atrasta",
    # Others
    r"lehte ei leitud|(?:az? )?(?:keresett )?oldal nem (?:található|létezik)|(?:aradığınız )?sayfa bulunamadı",
    r"(?:η )?σελίδα δεν? βρέθηκε|(?:halaman|laman) tidak (?:ditemukan|dijumpai|ditemui)",
    r"không tìm thấy trang|trang không tồn tại|ไม่พบหน้า(?:นี้|เว็บ|ที่(?:คุณ)?ต้องการ)?|ukurasa haukupatikana",
    r"الصفحة غير موجودة|لم يتم العثور على الصفحة|صفحه (?:مورد نظر )?(?:یافت|پیدا) نشد|ה?(?:דף|עמוד) לא נמצא",
    r"(?:पृष्ठ|पेज) नहीं मिला",
)
_ERROR = r"(?:http )?(?:error|erreur|errore|erro|fehler|fout|błąd|chyba|hata|virhe|ошибка|エラー|错误|錯誤)"
_NUMBER = rf"(?:{_ERROR} ?)?404(?: ?{_ERROR})?"
_APOLOGY = (
    r"(?:(?:wh|[ou])o*ps|uh oh|oh no|hm+|(?:(?:we're|we are|i'm) )?sorry|unfortunately|désolés?|lo sentimos|leider"
    r"|entschuldigung|извините|к сожалению|(?:大変|誠に)?申し訳(?:ございません|ありません)が?"
    r"|很?抱歉|对不起|죄송합니다)"
)
_STATEMENT = re.compile(
    unicodedata.normalize(
        "NFKC",
        rf"(?:{_APOLOGY} ?)?(?:but )?(?:{_NUMBER} ?)?(?:{'|'.join(_STATEMENTS)})(?: ?{_NUMBER})?"
        rf"|{_NUMBER} not found|not found {_NUMBER}",
    )
)
_HINT = re.compile(
    rf"{_NUMBER}|not found|nicht gefunden|niet gevonden|introuvable|no encontrado|не найдено|見つかりません(?:でした)?"
)
_FILLER = re.compile(rf"{_APOLOGY}|{_ERROR}")
_BREAK = re.compile(r"[.,!¡:;|·•»«()\[\]。、「」【】–—]+|\s-+\s|(?<=404)-")
_PATH = re.compile(r"""["'“]?(?:https?:/|#!?)?(?<![a-z0-9])/[!-~]*[\w/]["'”]?""", re.ASCII)
_LONGEST = 400


class Saying(IntEnum):
    NOTHING = 0
    HINT = 1  # "404" or "Not found", which may be a room's number or a song's name
    STATEMENT = 2


def _clauses(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text[:_LONGEST]).lower().replace("’", "'")
    clauses = (" ".join(part.split()) for part in _BREAK.split(_PATH.sub(" ", text)))
    return [clause for clause in clauses if clause and not _FILLER.fullmatch(clause)]


def _saying(clause: str) -> Saying:
    if _STATEMENT.fullmatch(clause):
        return Saying.STATEMENT
    return Saying.HINT if _HINT.fullmatch(clause) else Saying.NOTHING


def said_in(text: str) -> Saying:
    """The most that any clause says. A path that the text echoes is left out."""
    return max(map(_saying, _clauses(text)), default=Saying.NOTHING)


def says_only_that(text: str) -> bool:
    """Whether the text says that the page is missing, and nothing else."""
    sayings = list(map(_saying, _clauses(text)))
    return all(sayings) and sum(sayings) >= Saying.STATEMENT
