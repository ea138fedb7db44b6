"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Text that would be taken for a formula gets a leading apostrophe."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerows(list(row) for row in rows[:1])
    for row in rows:
        writer.writerow(f"'{x}" if isinstance(x, str) and _FORMULA.match(x) else x for x in row.values())
    return "\ufeff" + out.getvalue()  # without the mark, Excel misreads Japanese
