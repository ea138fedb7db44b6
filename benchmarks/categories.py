"""How many products get the right category: by the shipped dictionary alone, and trained, five-fold.

Run as `python -m benchmarks.categories [dictionary|trained] [--errors]`. It needs ../shared/data.
Errors are printed for even rows only, so that odd rows stay unseen.
"""

import sys
from statistics import fmean

import numpy as np

from harness.scores.categories import FILES, MAPPINGS, by_dictionary, rows_of
from tidecrawl.agents.judge import model
from tidecrawl.agents.judge.dictionary import Dictionary


def trained(name: str) -> tuple[float, float]:
    """Ours, and a linear SVM over character n-grams on the same folds."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    dictionary, rows = Dictionary.read(), rows_of(name)
    features = [model.features_of(dictionary, title, description) for title, description, _ in rows]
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
