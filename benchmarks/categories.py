"""How many products get the right category: by the shipped dictionary alone, and trained, five-fold.

Run as `python -m benchmarks.categories [dictionary|trained] [--errors]`. It needs ../shared/data.
Errors are printed for even rows only, so that odd rows stay unseen.
"""

import sys
from statistics import fmean

import numpy as np

from benchmarks.products import DATA
from tidecrawl.agents.judge import model
from tidecrawl.agents.judge.dictionary import LEVELS, Dictionary

FILES = ("ja-louisvuitton", "ja-adidas", "ja-rakuten-innerwear", "en-myntra")
# From a category of the dictionary, or else its group, to the one label of the shop that it stands for.
MAPPINGS = {
    "ja-adidas": {"Tops": "tops", "Bottoms": "pants", "Outerwear": "outerwear", "Swimwear": "swimwear"},
    "en-myntra": {
        "Tops": "Topwear",
        "Outerwear": "Topwear",
        "Dupatta": "Topwear",
        "Bottoms": "Bottomwear",
        "Tracksuit": "Bottomwear",
        "Dresses": "Dress",
        "Traditional dress": "Saree",
        "Suits": "Apparel Set",
        "Underwear": "Innerwear",
        "Nightwear": "Loungewear/Nightwear",
        "Legwear": "Socks",
        "Shoes": "Shoes",
        "Sandals": "Sandal",
        "Flip-flops": "Flip Flops",
        "Bags": "Bags",
    },
}


def rows_of(name: str) -> list[list[str]]:
    """Title, description and category."""
    lines = (DATA / "labelled" / "categories" / f"{name}.tsv").read_text("utf-8").rstrip("\n").split("\n")
    return [line.split("\t")[:3] for line in lines[1:]]


def by_dictionary(name: str, errors: bool = False) -> list[bool]:
    """For the rows whose labels the mapping has: all of adidas, and Myntra's apparel, shoes and bags."""
    dictionary, mapping, right = Dictionary.read(), MAPPINGS[name], []
    for title, description, label in (row for row in rows_of(name) if row[2] in mapping.values()):
        verdict = dictionary.judge(title, description)
        group, _, category = verdict.category.partition(LEVELS)
        right.append(mapping.get(category, mapping.get(group)) == label)
        if errors and len(right) % 2 and not right[-1]:
            print(f"{title} | {label} | {verdict.category} {verdict.words}")
    return right


def trained(name: str) -> tuple[float, float]:
    """Ours, and a linear SVM over character n-grams on the same folds."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    dictionary, rows = Dictionary.read(), rows_of(name)
    features = [
        model.features_of(model.Text(title, description), dictionary) for title, description, _ in rows
    ]
    folds, ours, theirs = np.random.default_rng(0).permutation(len(rows)) % 5, [], []
    for fold in range(5):
        seen, unseen = np.flatnonzero(folds != fold), [rows[at] for at in np.flatnonzero(folds == fold)]
        labels = [rows[at][2] for at in seen]
        fitted = model.train([features[at] for at in seen], labels, dictionary)
        ours += [fitted.judge(title, description).category == label for title, description, label in unseen]
        peer = make_pipeline(
            TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), sublinear_tf=True), LinearSVC()
        )
        guesses = peer.fit([rows[at][0] for at in seen], labels).predict([row[0] for row in unseen])
        theirs += [guess == row[2] for guess, row in zip(guesses, unseen, strict=True)]
    return fmean(ours), fmean(theirs)


def main() -> None:
    for name in MAPPINGS if "trained" not in sys.argv else ():
        right = by_dictionary(name, "--errors" in sys.argv)
        print(
            f"{name}, dictionary: {fmean(right):.3f} of {len(right):,}; unseen half {fmean(right[1::2]):.3f}"
        )
    for name in FILES if "dictionary" not in sys.argv else ():
        print("{}, five-fold: {:.3f}; n-gram SVM {:.3f}".format(name, *trained(name)), flush=True)


if __name__ == "__main__":
    main()
