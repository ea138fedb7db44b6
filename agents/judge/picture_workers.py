"""Looks at pictures in worker processes, so that a bad one costs only itself."""

import asyncio
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from ...infra.processes.workers import GivenUp, WorkerPool
from ...schemas.errors import InputError, ServiceError
from ...schemas.settings import Settings
from .picture_classifier import MODEL

NO_EXTRA = "pictures are not judged without the `images` extra: pip install 'tidecrawl[images]'"
_WEIGHTS = "model.safetensors"
_DEADLINE = 20.0


def weights_file(folder: str) -> str:
    """Downloaded once, unless a folder is given. Raises ServiceError."""
    if folder:
        if not (file := Path(folder).expanduser() / _WEIGHTS).is_file():
            raise ServiceError(f"judge.vision_folder has no {_WEIGHTS}: put that of {MODEL} in {folder}")
        return str(file)
    # It comes with the optional `images` extra.
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        cached = try_to_load_from_cache(MODEL, _WEIGHTS)
        return cached if isinstance(cached, str) else str(hf_hub_download(MODEL, _WEIGHTS))
    except Exception as error:  # its kinds are many, and those of whichever HTTP client it uses
        raise ServiceError(f"cannot download {MODEL}: {error}. judge.vision_folder can name a copy") from None


class PictureWorkers(WorkerPool):
    """Raises ServiceError, when entered, without the extra or the model."""

    def __init__(self, settings: Settings) -> None:
        self._folder = settings.judge.vision_folder
        self._file = ""
        super().__init__(f"{__package__}.vision:features", size=settings.extract.workers, deadline=_DEADLINE)

    async def __aenter__(self) -> Self:
        if not all(map(find_spec, ("PIL", "safetensors", "huggingface_hub"))):
            raise ServiceError(NO_EXTRA)
        self._file = await asyncio.to_thread(weights_file, self._folder)
        return await super().__aenter__()

    async def features(self, data: bytes) -> list[float]:
        """Raises InputError for a picture that cannot be judged."""
        try:
            found: list[float] = await self.call(self._file, data)
        except GivenUp as error:
            raise InputError(f"it was given up: {error.detail}") from None
        return found
