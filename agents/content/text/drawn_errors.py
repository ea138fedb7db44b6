"""Tells a rendered document that shows only its app's error message, or still asks the reader to wait."""

import re

_LONGEST = 300  # bytes; a longer text is taken for content, whatever it says
_LONGEST_HEADING = 60  # bytes of the text beside the message, such as the site's name and a button
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！])|\n")
_ERROR = re.compile(
    r"^\W*(?:error|oops|sorry|fehler|erreur|エラー|错误|오류)\W*$|^\W*(?:\w*error|エラー)\s?[:：]"
    r"|something(?: has|'s)? (?:went|gone) wrong|an? (?:\w+ )?error (?:has )?occurr?ed|there was an? (?:error|problem)"
    r"|(?:failed|unable|could ?n[o'’]t|can ?n?[o'’]t) (?:to |be )?(?:load|fetch|retriev|connect)"
    r"|error (?:while )?(?:loading|fetching)|(?:network|application|server) error|request failed|try again"
    r"|^\W*(?:loading|fetching)\b.*(?:…|\.\.\.)$"
    r"|エラーが発生|問題が発生|(?:取得|読み?込み?|通信|接続)(?:に失敗|できません|エラー)|読み込めません|(?:再度|もう一度)お試し"
    r"|fehler (?:ist )?aufgetreten|schief ?gelaufen|nicht geladen werden|erneut versuchen|versuchen sie es"
    r"|une erreur (?:est survenue|s['’]est produite)|impossible de charger|réessayer"
    r"|(?:ocurrido|producido) un error|algo salió mal|inténtalo de nuevo|si è verificato un errore|ocorreu um erro"
    r"|произошла ошибка|что-то пошло не так|(?:加载|請求|请求|載入)失[败敗]|出错了|发生错误|오류가 발생|문제가 발생",
    re.IGNORECASE,
)


def is_only_an_error(text: str) -> bool:
    if len(text) > _LONGEST or len(text.encode()) > _LONGEST:
        return False
    sentences = _SENTENCE_END.split(text)
    rest = [sentence for sentence in sentences if not _ERROR.search(sentence)]
    return len(rest) < len(sentences) and len("".join(rest).encode()) <= _LONGEST_HEADING
