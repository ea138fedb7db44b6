"""One HTTP request, and what to make of its cookies and redirect. Knows nothing of pacing or Kafka."""

from .cookies import cookie_header, cookies_after
from .fetcher import Fetcher
from .redirects import redirect_target

__all__ = ["Fetcher", "cookie_header", "cookies_after", "redirect_target"]
