"""Makes the data folder and the folders in it, which only their owner may open."""

from pathlib import Path


def make_private(folder: Path) -> None:
    """`folder` lies directly in a data folder. Either keeps its mode if it exists already.

    Both are closed to other users, because a data folder that the user made beforehand may be open to all.
    """
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
