"""The search for an item's picture, one at a time. Pure.

Nothing waits in the judge: the item goes on at once, and all that the search needs travels in its request's reply key.
So a restart has nothing to lose.
"""

from datetime import UTC, datetime
from hashlib import blake2b
from typing import Self

import msgspec
from msgspec.structs import replace

from ...schemas.errors import MessageError
from ...schemas.messages import Lineage, Purpose, Submission
from ...schemas.products import IMAGE, Item
from ...schemas.settings import DAY

PREFIX = "picture "
SURE = 0.8  # a picture that is this likely to show the item alone ends the search
AWAITED = "its pictures are being fetched"
FRESH_FOR = 7 * DAY  # a shop may upload a picture late, or replace one at the same URL
_MOST_DETOURS = 6
_LONGEST = 2000  # characters of a URL


class ImageSearch(msgspec.Struct, array_like=True):
    site: str
    key: str
    url: str  # of the product's page
    fetch_id: str
    fetched_at: datetime
    left: list[str]  # pictures yet to be judged; the first is being fetched
    best: str = ""
    score: float | None = None
    detours: int = 0  # extra requests for that picture, after a redirect or the loss of its copy
    trouble: str = ""
    login: str = ""  # the name of the login of the product's page
    job: str = ""

    @classmethod
    def of(cls, item: Item, most: int) -> Self:
        urls = [url for url in dict.fromkeys(item.images) if len(url) <= _LONGEST][:most]
        return cls(
            item.site,
            item.key,
            item.url,
            item.fetch_id,
            item.fetched_at,
            urls,
            login=item.login,
            job=item.job,
        )

    @classmethod
    def from_reply(cls, reply: str) -> Self:
        try:
            return msgspec.json.decode(reply.removeprefix(PREFIX), type=cls)
        except msgspec.MsgspecError as error:
            raise MessageError(f"its reply key is not the judge's: {error}") from None

    def after(self, score: float | None, trouble: str = "") -> Self:
        """The first picture has this score, or none for this reason."""
        if score is None:
            return replace(
                self, left=self.left[1:], detours=0, trouble=f"{self.left[0][:200]}: {trouble[:200]}"
            )
        best = {"best": self.left[0], "score": score} if self.score is None or score > self.score else {}
        return replace(self, left=[] if score >= SURE else self.left[1:], detours=0, **best)

    def detour(self) -> Self | None:
        return replace(self, detours=self.detours + 1) if self.detours < _MOST_DETOURS else None

    def request(self, url: str = "", *, force: bool = False) -> Submission:
        reply = PREFIX + msgspec.json.encode(self).decode()
        id = blake2b(reply.encode(), digest_size=10).hexdigest()
        lineage = Lineage(id=id, purpose=Purpose.IMAGE, reply=reply, parent=self.url, login=self.login)
        return Submission(
            url=url or self.left[0], force=force, ttl=FRESH_FOR, job=self.job, tidecrawl=lineage
        )

    def answer(self, judge: str) -> Item:
        now = datetime.now(UTC)
        return Item(
            site=self.site, key=self.key, url=self.url, fetch_id=self.fetch_id, fetched_at=self.fetched_at,
            parsed_at=now, judged_at=now, reader="", judge=judge, answers=IMAGE, image=self.best,
            image_alone=self.score, job=self.job,
            faults={} if self.best else {IMAGE: f"no picture could be judged. {self.trouble}"},
        )  # fmt: skip

    def without_requests(self, item: Item) -> Item:
        """For a search that may make no request. The sink keeps any score that the item has."""
        item.image, item.faults = item.images[0], item.faults | {IMAGE: "its pictures have not been fetched"}
        return item

    def settle(self, item: Item) -> None:
        """For a search that needed no request."""
        item.image, item.image_alone = self.best, self.score
