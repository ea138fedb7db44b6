"""The HTTP client: one request at a time, and its cookies. It knows nothing of pacing or Kafka."""

from .cookies import cookie_header, cookies_after
from .fetcher import Fetcher

__all__ = ["Fetcher", "cookie_header", "cookies_after"]
