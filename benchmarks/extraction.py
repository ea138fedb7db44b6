"""Quality and cost of extraction on the public test data, beside the last release.

Run as `python -m benchmarks.extraction [--cost] [FOLDER]`, where FOLDER holds `page-types`, `articles` and `pages`.
Quality takes five fits, each scored on the fifth of the sites that it did not see. `--cost` leaves it out.
"""

import argparse
import os
import pickle
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from harness.fitting.examples import example_of
from harness.fitting.fit import fit
from harness.release import RELEASE, check_out_release
from harness.scores.extraction import DATA, decoded_right, pages
from harness.scores.labelled_pages import FOLDS, LabelledPage, labelled_pages, scores
from tidecrawl.agents.content.encodings import decode
from tidecrawl.agents.content.main.main_text import MainText, main_text
from tidecrawl.agents.content.parsing import parse
from tidecrawl.agents.content.text.cleaning import clean
from tidecrawl.agents.content.text.shells import page_or_shell
from tidecrawl.schemas.bodies import pack

# Set up as the extract stage's workers are. It answers each body with its text and the CPU time spent.
_WORKER = """
import gc, importlib, pickle, sys, time
from datetime import UTC, datetime
reader = importlib.import_module(sys.argv[1])
reader.warm_up()
gc.freeze()
gc.set_threshold(5000)
while body := pickle.load(sys.stdin.buffer):
    start = time.process_time()
    content = reader.read_body(body, datetime.now(UTC), "", "text/html", "")
    pickle.dump((getattr(content, "text", ""), time.process_time() - start), sys.stdout.buffer)
    sys.stdout.flush()
"""


def cost(labelled: list[LabelledPage], release: Path) -> list[str]:
    """Gives the release's texts. Page by page in turn, so that a change in the machine's load falls on both."""
    readers = {
        "today": ("tidecrawl.agents.content.text.body", {}),
        RELEASE: ("tidecrawl.agents.extract.reading", {"PYTHONPATH": str(release)}),
    }
    spent, texts = Counter[tuple[str, str]](), []
    with ExitStack() as stack:
        workers = {}
        for name, (module, variables) in readers.items():
            command = [sys.executable, "-W", "ignore", "-c", _WORKER, module]
            environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
            workers[name] = stack.enter_context(worker)
            os.sched_setaffinity(worker.pid, {min(os.sched_getaffinity(0))})  # cores may differ in speed
            stack.callback(pickle.dump, b"", worker.stdin)
        for page in labelled:
            for name, worker in workers.items():
                pickle.dump(pack(page.body), worker.stdin)
                worker.stdin.flush()
                text, seconds = pickle.load(worker.stdout)
                spent[name, page.group] += seconds
            texts.append(text)
    print(f"{'CPU-ms a page':14} {'today':>8} {RELEASE:>8} {'ratio':>6}")
    for group, count in Counter(page.group for page in labelled).items():
        new, old = (1000 * spent[name, group] / count for name in readers)
        print(f"{group:14} {new:8.1f} {old:8.1f} {new / old:6.2f}")
    return texts


def quality(labelled: list[LabelledPage], released: list[str]) -> None:
    examples = [example for example in map(example_of, labelled) if example]
    models = [fit([each for each in examples if each.page.fold != fold]) for fold in range(FOLDS)]

    def read(page: LabelledPage) -> MainText:
        clean(document := parse(decode(page.body).text))
        main = main_text(document, model=models[page.fold])
        return (
            found if isinstance(found := page_or_shell(document, main), MainText) else main._replace(text="")
        )

    found = [(main.text, main.page_type) for main in map(read, labelled)]
    new, old = scores(labelled, [text for text, _ in found]), scores(labelled, released)
    print(f"{'F1':14} {'today':>8} {RELEASE:>8}")
    for name in new:
        print(f"{name:14} {new[name]:8.3f} {old[name]:8.3f}")
    pairs = zip(found, labelled, strict=True)
    right = fmean(kind == page.page_type for (_, kind), page in pairs if page.group == "page-types")
    print(f"page_type is right on {right:.1%} of page-types")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DATA)
    parser.add_argument("--cost", action="store_true")
    arguments = parser.parse_args()
    if not (arguments.folder / "page-types").is_dir():
        sys.exit(f"{arguments.folder} does not hold the public test data; give its folder as the argument")
    documents = pages(arguments.folder)
    print(f"decoded right: {sum(decoded_right(*each) for each in documents)} of {len(documents)}")
    labelled = labelled_pages(arguments.folder)
    with TemporaryDirectory() as release:
        if not check_out_release(Path(release)):
            sys.exit(f"this clone's history lacks commit {RELEASE}")
        released = cost(labelled, Path(release))
    if not arguments.cost:
        quality(labelled, released)


if __name__ == "__main__":
    main()
