"""How the parts of the sink reach ClickHouse."""

from collections.abc import Awaitable, Callable
from typing import Any

from ...infra.store import Store

Ask = Callable[[Callable[[Store], Any]], Awaitable[Any]]
"""Runs a function of the store in a thread, and gives its result."""
