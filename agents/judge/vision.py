"""DINOv2's view of a picture. The network is run with NumPy, so that no framework of gigabytes is needed.

It is a plain vision transformer (Oquab et al., 2023), and the weights are its makers' own file.
"""

import io
import warnings
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from safetensors.numpy import load_file

from ...schemas.errors import InputError

Array = NDArray[np.float32]

MOST_PIXELS = 50_000_000
_SIDE, _PATCH, _HEAD_WIDTH = 12, 14, 64
_SMALLEST = 32
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")
_MEAN, _SPREAD = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)


def opened(data: bytes) -> Image.Image:
    """Upright, in RGB, on white where it was clear. Raises InputError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            picture: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if picture.width * picture.height > MOST_PIXELS or min(picture.size) < _SMALLEST:
                raise InputError(
                    f"it is {picture.width} by {picture.height} pixels, too large or too small to judge"
                )
            picture.draft("RGB", (2 * _SIDE * _PATCH,) * 2)
            picture = ImageOps.exif_transpose(picture)
            if picture.mode.startswith("I"):
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            clear = picture.convert("RGBA")
            clear.thumbnail((2 * _SIDE * _PATCH,) * 2)
            return Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).convert("RGB")
    except UnidentifiedImageError:
        raise InputError(f"it is no {', '.join(_FORMATS[:-1])} or {_FORMATS[-1]} picture") from None
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"it cannot be read as a picture: {error}") from None


class Network:
    def __init__(self, file: str) -> None:
        self._w: dict[str, Array] = load_file(file)
        self._layers = 1 + max(
            int(name.split(".")[2]) for name in self._w if name.startswith("encoder.layer.")
        )
        places = self._w["embeddings.position_embeddings"][0]
        side = round((len(places) - 1) ** 0.5)
        planes = places[1:].T.reshape(-1, side, side)
        images = (Image.fromarray(np.ascontiguousarray(each)) for each in planes)
        smaller = [np.asarray(each.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)) for each in images]
        self._places = np.vstack([places[:1], np.array(smaller).reshape(len(planes), -1).T])

    def _linear(self, x: Array, name: str) -> Array:
        y: Array = x @ self._w[f"{name}.weight"].reshape(-1, x.shape[-1]).T
        y += self._w[f"{name}.bias"]
        return y

    def _norm(self, x: Array, name: str) -> Array:
        x = x - x.mean(axis=1, keepdims=True)
        x = x / np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-6)
        y: Array = x * self._w[f"{name}.weight"] + self._w[f"{name}.bias"]
        return y

    def _attend(self, x: Array, name: str) -> Array:
        q, k, v = (
            self._linear(x, f"{name}.attention.{part}").reshape(len(x), -1, _HEAD_WIDTH).transpose(1, 0, 2)
            for part in ("query", "key", "value")
        )
        scores = q @ k.transpose(0, 2, 1) / _HEAD_WIDTH**0.5
        scores = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed = (scores @ v) / scores.sum(axis=2, keepdims=True)
        return self._linear(mixed.transpose(1, 0, 2).reshape(len(x), -1), f"{name}.output.dense")

    def tokens(self, picture: Image.Image) -> Array:
        """The class token, and then each patch's. The picture is squeezed, since a crop may lose the wearer."""
        pixels = np.asarray(picture.resize((_SIDE * _PATCH,) * 2, Image.Resampling.BICUBIC), np.float32)
        pixels = ((pixels / 255 - _MEAN) / _SPREAD).astype(np.float32)
        patches = (
            pixels.reshape(_SIDE, _PATCH, _SIDE, _PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(_SIDE**2, -1)
        )
        embedded = self._linear(patches, "embeddings.patch_embeddings.projection")
        x = np.vstack([self._w["embeddings.cls_token"][0], embedded]) + self._places
        for name in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._attend(self._norm(x, f"{name}.norm1"), f"{name}.attention")
            x += attended * self._w[f"{name}.layer_scale1.lambda1"]
            h = self._linear(self._norm(x, f"{name}.norm2"), f"{name}.mlp.fc1")
            h *= 0.5 + 0.5 * np.tanh(h * (0.7978846 + 0.0356774 * h * h))  # GELU, to within 0.001
            x += self._linear(h, f"{name}.mlp.fc2") * self._w[f"{name}.layer_scale2.lambda1"]
        return self._norm(x, "layernorm")


@cache
def network(file: str) -> Network:
    return Network(file)


def features_of(tokens: Array) -> Array:
    """Of the whole, and of the patches on average."""
    parts = (tokens[0], tokens[1:].mean(axis=0))
    joined: Array = np.concatenate([part / np.linalg.norm(part) for part in parts])
    return joined


def features(file: str, data: bytes) -> list[float]:
    """What a worker does. Raises InputError."""
    picture = opened(data)
    values: list[float] = features_of(network(file).tokens(picture)).tolist()
    return values
