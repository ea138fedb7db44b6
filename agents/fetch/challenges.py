"""Recognises the pages that bot defences serve in place of the one asked for, whatever their status."""

import re

from .response import Response

_HEAD = 8192
_LARGEST = 65_536
# Whole titles and the vendors' own script addresses, so that an article about them is not taken for one.
_SIGNS = re.compile(
    rb"<title>\s*(just a moment\.\.\.|attention required! \| cloudflare|pardon our interruption|ddos-guard"
    rb"|access to this page has been denied\.?|robot check|are you a (robot|human)\??|human verification"
    rb"|checking your browser[^<]{0,40}|(please )?verify (that )?you are (a )?human\.?|captcha|bot verification"
    rb"|making sure you(&#39;|')re not a bot!)\s*</title>"
    rb"|src=.https://(ct|geo)\.captcha-delivery\.com/|id=.px-captcha\b|incapsula incident id: ?\d"
    rb"|action=./errors/validatecaptcha"
)


def is_challenge(response: Response) -> bool:
    if response.header("cf-mitigated") == "challenge" or response.header("x-amzn-waf-action"):
        return True
    return len(response.body) <= _LARGEST and _SIGNS.search(response.body[:_HEAD].lower()) is not None
