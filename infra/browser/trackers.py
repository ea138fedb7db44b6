"""Analytics, advertising and session recording, which add nothing to a page's text and must not count a crawl."""

import re
from urllib.parse import urlsplit

_HOSTS = """
    2mdn.net a8.net adform.net adnxs.com adobedtm.com adroll.com ads-twitter.com adsrvr.org adtrafficquality.google
    amazon-adsystem.com amplitude.com analytics.google.com analytics.tiktok.com analytics.yahoo.com bat.bing.com
    casalemedia.com chartbeat.com clarity.ms cloudflareinsights.com connect.facebook.net crazyegg.com criteo.com
    criteo.net ct.pinterest.com demdex.net doubleclick.net fullstory.com google-analytics.com googleadservices.com
    googlesyndication.com googletagmanager.com googletagservices.com heapanalytics.com hm.baidu.com hotjar.com
    hs-analytics.net i-mobile.co.jp ingest.sentry.io karte.io logly.co.jp mc.yandex.ru microad.jp microad.net
    mixpanel.com moatads.com mouseflow.com nr-data.net js-agent.newrelic.com omtrdc.net openx.net outbrain.com
    plausible.io popin.cc ptengine.jp pubmatic.com quantserve.com rubiconproject.com scorecardresearch.com
    segment.com segment.io snap.licdn.com socdm.com stats.wp.com taboola.com tr.line.me yads.c.yimg.jp yjtag.jp
"""
_TRACKER = re.compile(rf"(?:^|\.)(?:{'|'.join(map(re.escape, _HOSTS.split()))})\.?$")


def is_tracker(url: str) -> bool:
    return _TRACKER.search(urlsplit(url).hostname or "") is not None
