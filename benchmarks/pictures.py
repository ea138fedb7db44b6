"""How well the picture judge tells an item alone, on sources that it was not fitted on.

Run as `python -m benchmarks.pictures`. It needs ../shared/data, whose labels are model-labelled.
With `--ship` it also fits the shipped head again, on the sources whose licences allow that.
"""

import csv
import sys
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from harness.scores.products import DATA
from tidecrawl.agents.judge import picture_classifier, vision
from tidecrawl.agents.judge.picture_workers import weights_file

FOLDER = DATA / "labelled" / "images"
LICENSED = ("home", "street", "luma", "luma-banner")
ABOUT = (
    "clothing-dataset-small (CC0), clothing-co-parsing (Apache 2.0) and Magento's sample data (OSL 3.0), "
    "model-labelled"
)


def cut_out(picture: Image.Image, tokens: np.ndarray) -> Image.Image:
    """On white, as in a studio. The item is the patches that are more like the middle than like the corners."""
    side = round(len(tokens[1:]) ** 0.5)
    patches = (tokens[1:] / np.linalg.norm(tokens[1:], axis=1, keepdims=True)).reshape(side, side, -1)
    middle = patches[side // 3 : -side // 3, side // 3 : -side // 3].mean(axis=(0, 1))
    corners = patches[:: side - 1, :: side - 1].mean(axis=(0, 1))
    likeness = patches @ (middle / np.linalg.norm(middle) - corners / np.linalg.norm(corners))
    mask = Image.fromarray(likeness.astype(np.float32)).resize(picture.size, Image.Resampling.BICUBIC)
    keep = Image.fromarray((np.asarray(mask) > 0).astype(np.uint8) * 255)
    return Image.composite(picture, Image.new("RGB", picture.size, "white"), keep)


def main() -> None:
    with (FOLDER / "labels.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    network = vision.network(weights_file(""))
    pictures = [vision.opened((FOLDER / "img" / Path(row["file"]).name).read_bytes()) for row in rows]
    tokens = [network.tokens(each) for each in pictures]
    features = np.array([vision.features_of(each) for each in tokens])
    alone, sources = (
        np.array([row["label"] == "alone" for row in rows]),
        np.array([row["source"] for row in rows]),
    )

    def is_right(fitted: picture_classifier.Head, chosen: np.ndarray) -> np.ndarray:
        return np.array([fitted.alone(each) >= 0.5 for each in features[chosen]]) == alone[chosen]

    right = np.zeros(len(rows), bool)
    for source in sorted(set(sources)):
        left_out = sources == source
        right[left_out] = is_right(
            picture_classifier.fit(features[~left_out], alone[~left_out], ""), left_out
        )
        print(f"{source} left out: {right[left_out].mean():.1%} of {left_out.sum()}")
    print(f"All, each with its source left out: {right.mean():.1%} of {len(rows)}")

    if "--ship" in sys.argv:
        # These sources have wearers on white and items on floors, from which a head would learn the background.
        chosen, outdoors = np.isin(sources, LICENSED), np.flatnonzero(np.isin(sources, ("home", "street")))
        more = [vision.features_of(network.tokens(cut_out(pictures[at], tokens[at]))) for at in outdoors]
        fitted = picture_classifier.fit([*features[chosen], *more], [*alone[chosen], *alone[outdoors]], ABOUT)
        Path(picture_classifier.SHIPPED).write_bytes(msgspec.json.encode(fitted) + b"\n")
    for source in ("myntra", "tryon"):
        print(
            f"The shipped head on {source}: {is_right(picture_classifier.Head.read(), sources == source).mean():.1%}"
        )


if __name__ == "__main__":
    main()
