"""WARC records, byte by byte, so that tests can write the faults that real files have."""

PAGE = (
    "<title>潮</title><p>潮の満ち引きは一日に二回あり、港の漁師はその時刻を見てから船を出します。</p>".encode(
        "cp932"
    )
)
URL = "https://example.jp/tides"
DATE = "2015-06-07T08:09:10Z"


def http(body=PAGE, *headers, status="HTTP/1.1 200 OK", kind="text/html"):
    return "\r\n".join([status, f"Content-Type: {kind}", *headers, "", ""]).encode() + body


def record(block=None, url=URL, date=DATE, kind="response", version="1.0", length=None, **more):
    block = http() if block is None else block
    fields = {"WARC-Type": kind, "WARC-Target-URI": url, "WARC-Date": date}
    fields |= {name.replace("_", "-"): value for name, value in more.items()}
    fields["Content-Length"] = len(block) if length is None else length
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"WARC/{version}\r\n{head}\r\n".encode() + block + b"\r\n\r\n"
