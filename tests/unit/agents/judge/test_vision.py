"""Opening pictures, and judging without the vision model."""

import io

import pytest
from PIL import Image

from tests.support.drawings import drawing, enormous
from tests.support.items import item
from tidecrawl.agents.judge import picture_workers, vision
from tidecrawl.agents.judge.picture_classifier import Head
from tidecrawl.agents.judge.pictures import Pictures
from tidecrawl.schemas.errors import InputError
from tidecrawl.schemas.settings import Settings


@pytest.mark.parametrize(
    "data", [b"", b"<svg/>", drawing(True)[:300], enormous()], ids=str.split("none svg cut huge")
)
def test_a_bad_picture_is_refused(data):
    with pytest.raises(InputError, match=r"^it (is|cannot)"):
        vision.opened(data)


def test_what_is_clear_becomes_white():
    Image.new("RGBA", (40, 40), (0, 0, 0, 0)).save(out := io.BytesIO(), "WEBP")
    assert vision.opened(out.getvalue()).getpixel((5, 5)) == (255, 255, 255)


async def test_without_the_extra_items_go_on_and_it_is_named(monkeypatch, caplog):
    monkeypatch.setattr(picture_workers, "find_spec", lambda name: None)
    shirt = item(0, images=["https://example.com/1.jpg"])
    async with Pictures(Settings(), Head.read(), None) as pictures:
        assert await pictures.begin(shirt) is None
    assert (shirt.image, shirt.image_alone) == (shirt.images[0], None)
    assert "tidecrawl[images]" in shirt.faults["image"] and "tidecrawl[images]" in caplog.text
