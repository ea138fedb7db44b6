"""Pictures of our own, and a head that is fitted on them: stripes stand for an item alone, and dots for the rest."""

import io
import random

from PIL import Image, ImageDraw


def drawing(alone, seed=0, format="PNG"):
    chance = random.Random(seed)
    picture = Image.new("RGB", (200, 200), "white")
    pen, colour = ImageDraw.Draw(picture), tuple(chance.randrange(200) for _ in range(3))
    for at in range(chance.randrange(10), 200, 24):
        if alone:
            pen.rectangle((0, at, 200, at + 10), colour)
        for across in () if alone else range(0, 200, 24):
            pen.ellipse((across, at, across + 12, at + 12), colour)
    picture.save(out := io.BytesIO(), format)
    return out.getvalue()


def fit_head(crawl):
    rows = ["file,label"]
    for seed in range(100, 140):
        (crawl.folder / f"{seed}.png").write_bytes(drawing(seed % 2, seed))
        rows.append(f"{seed}.png,{'alone' if seed % 2 else 'other'}")
    crawl.run("classify", "fit", crawl.file(rows, "labels.csv"), "--out", "head.json")
    return crawl.folder / "head.json"


def enormous():
    Image.new("1", (9000, 9000)).save(out := io.BytesIO(), "PNG")
    return out.getvalue()
