"""A polite web crawler. `extract` reads a body, `get` fetches and reads a URL, and `Crawl` runs a crawl.

Every stage and worker imports this package first, so each name is imported only when it is first used.
"""

TYPE_CHECKING = False  # Type checkers take it as true, and `typing` need not be imported.
if TYPE_CHECKING:
    from .console.getting.page import Page, PageError
    from .console.jobs.listing import JobStatus
    from .console.session.following import StoredPage
    from .crawls import Crawl, Job
    from .pages import extract, get
    from .schemas.errors import InputError, ServiceError, SettingError, TidecrawlError, UrlError
    from .schemas.output.results import UrlResult
    from .schemas.policy.jobs import JobState
    from .schemas.products import Product

__all__ = [
    "Crawl",
    "InputError",
    "Job",
    "JobState",
    "JobStatus",
    "Page",
    "PageError",
    "Product",
    "ServiceError",
    "SettingError",
    "StoredPage",
    "TidecrawlError",
    "UrlError",
    "UrlResult",
    "extract",
    "get",
]

_MODULES = {
    ".console.getting.page": ("Page", "PageError"),
    ".console.jobs.listing": ("JobStatus",),
    ".console.session.following": ("StoredPage",),
    ".crawls": ("Crawl", "Job"),
    ".pages": ("extract", "get"),
    ".schemas.errors": ("InputError", "ServiceError", "SettingError", "TidecrawlError", "UrlError"),
    ".schemas.output.results": ("UrlResult",),
    ".schemas.policy.jobs": ("JobState",),
    ".schemas.products": ("Product",),
}

if not TYPE_CHECKING:  # A type checker that saw `__getattr__` would accept any misspelt name.

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
