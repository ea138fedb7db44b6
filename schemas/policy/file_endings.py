"""What the ending of a URL's path says of its content. Scripts are not listed: many a page is named like Node.js."""

from ..urls import dedup_key, without_route

# The rule `default-files` drops these, even when they are submitted.
NO_TEXT = frozenset(
    {"jpg", "jpeg", "png", "gif", "webp", "avif", "bmp", "ico", "tif", "tiff", "heic", "psd"}
    | {"mp3", "m4a", "wav", "flac", "ogg", "mp4", "m4v", "mov", "avi", "wmv", "flv", "mkv", "webm", "swf"}
    | {"zip", "rar", "7z", "lzh", "tar", "tgz", "bz2", "xz", "iso", "dmg", "exe", "msi", "apk", "deb", "rpm"}
    | {"woff", "woff2", "ttf", "otf", "eot", "css"}
)
_UNREAD_DOCUMENTS = frozenset({"epub", "doc", "xls", "ppt", "odt", "ods", "odp", "ics"})
# The spider follows no link to these. Those beyond NO_TEXT are fetched if they are submitted.
NOT_A_PAGE = NO_TEXT | _UNREAD_DOCUMENTS | {"svg", "eps", "mpg", "mpeg", "ogv", "gz", "zst", "jar", "whl"}


def ending_of(url: str) -> str:
    """For a normalised URL, in lower case. A wiki's page about a file, such as File:Map.jpg, has none."""
    name = without_route(url).partition("?")[0].rpartition("/")[2]
    _, dot, ending = name.rpartition(".")
    return ending.lower() if dot and ":" not in dedup_key(name) else ""
