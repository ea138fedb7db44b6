"""How many saved real pages go to the browser, and how many do once their main region is emptied."""

import sys
from collections import Counter

from harness.scores.products import DATA
from harness.scores.rendering import emptied, is_sent, read, saved_pages


def main(every: int = 1) -> None:
    whole, empty = Counter(), Counter()
    for number, (name, body) in enumerate(saved_pages(DATA)):
        content = read(body)
        whole[content.need.name] += 1
        if is_sent(content):
            print(f"{content.need.name:<8}{name}  {len(content.text):,} characters: {content.text[:130]!r}")
        elif number % every == 0 and (without := emptied(body)):
            empty[without.need.name] += 1
    for label, counts in (("as saved", whole), ("emptied", empty)):
        print(
            f"{label}: of {counts.total():,}, {counts['SHELL']:,} shells and {counts['SUSPECT']:,} suspects"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
