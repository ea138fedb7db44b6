"""What the console's Submit page puts on the `urls` topic, and what it shows."""

import io
import json
from contextlib import ExitStack, closing

from msgspec.structs import replace

from tidecrawl.console.runtime.services import connected
from tidecrawl.console.web.app import make_app
from tidecrawl.console.web.backend import Backend
from tidecrawl.schemas.settings import Console
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.follow import Follower

TOKEN = "sixteen-letters-or-more"
A, B = "https://a.example/ferry", "https://b.example/bus"
SECRET = "https://me:hunter2@a.example/"


def test_uploads_and_pastes_are_read_as_files_are(live_settings):
    settings = replace(live_settings, console=Console(token=TOKEN))
    with (
        connected(settings, create=True) as services,
        closing(Backend(services, has_sink=False)) as backend,
        ExitStack() as stack,
    ):
        followers = [
            stack.enter_context(Follower(settings, Topic.URLS, n)) for n in range(settings.kafka.partitions)
        ]
        client = make_app(backend, 1).test_client()

        def submit(**form):
            """The page that answers, and the submissions that were sent."""
            headers = {"Authorization": f"Bearer {TOKEN}"}
            page = client.post("/submit", data={"do": "submit", **form}, headers=headers)
            sent = [
                json.loads(entry.value) for each in followers for chunk in each.catch_up() for entry in chunk
            ]
            return page.text, sorted(sent, key=lambda each: each["url"])

        def urls(**form):
            return [each["url"] for each in submit(**form)[1]]

        table = f"{A},10\r\n{B},20\r\n"
        assert urls(file=(io.BytesIO(table.encode()), "時刻表.CSV")) == [A, B]
        assert urls(file=(io.BytesIO(f"{A},10".encode()), "../one.csv")) == [A]
        assert urls(file=(io.BytesIO(table.encode()), "list.txt")) == table.split()
        assert urls(urls=table) == [A, B]
        assert urls(urls=f"\t{A}\nbus\t{B}") == [A, B]

        assert submit(urls=A, refresh="on")[1] == [{"url": A, "refresh": True}]
        assert submit(urls=A, force="on")[1] == [{"url": A, "force": True}]
        assert submit(urls=A, job=" spring ")[1] == [{"url": A, "job": "spring"}]

        page, sent = submit(urls=f"\n{SECRET}\nftp://me:hunter2@a.example/")
        assert [each for each in sent if "refusal" not in each] == [{"url": SECRET}]
        assert [each["url"] for each in sent if "refusal" in each] == ["ftp://a.example/"]
        assert "The list, line 3" in page and "hunter2" not in page
        page, sent = submit(urls=SECRET, depth="deep")
        assert sent == []
        assert "enter it again" in page and "hunter2" not in page
        assert A in submit(urls=A, depth="deep")[0]
