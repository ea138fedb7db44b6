"""Which database a crawl's results go to."""

from msgspec import Struct

from ..messages import FORMAT

BINDING = b"database/"  # a key on `control`, followed by the mark


class Binding(Struct, kw_only=True):
    """On `control`: a sink's claim. Of those with the highest `generation`, the first in the topic holds."""

    v: int = FORMAT
    generation: int
    mark: str  # a random id that was stored in the database before this claim was sent
    place: str  # where the database was, for messages
    home: str = ""  # the machine and data folder of an embedded database
    retention: dict[str, float] = {}  # seconds by setting, for the database that takes this one's place
