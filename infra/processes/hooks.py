"""The user's own functions, named as `module:function` or `path/to/file.py:function`.

They are imported and run in worker processes only, so that nothing they do can harm a stage.
"""

import importlib
import importlib.util
import inspect
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import reduce
from hashlib import blake2b
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple, Self

from ...schemas.errors import ServiceError, SettingError
from .workers import GivenUp, WorkerPool

_IMPORT_DEADLINE = 120.0
_loaded: dict[str, Callable[..., Any]] = {}
_faults: list[str] = []


class Hook(NamedTuple):
    name: str  # as the user wrote it
    module: str
    function: str
    file: str  # of the module; empty if it has none
    folder: str  # from which it imports its neighbours; empty if it is installed

    def digest(self) -> str:
        """Changes with the module's source, but not with what that imports."""
        try:
            source = Path(self.file).read_bytes()
        except OSError:  # built in, or in a zip file
            source = self.module.encode()
        return blake2b(self.function.encode() + b"\0" + source, digest_size=4).hexdigest()


def find(setting: str, name: str, folder: str) -> Hook:
    """Looks in `folder`, the working folder and the installed packages, and imports nothing."""
    module, _, function = name.strip().rpartition(":")
    is_path = module.endswith(".py")
    words = function.split(".") if is_path else [*module.split("."), *function.split(".")]
    if not all(word.isidentifier() for word in words):
        raise SettingError(f"{setting}: write {name!r} as module:function or path/to/file.py:function")
    folders = list(dict.fromkeys([Path(folder).expanduser().absolute(), Path.cwd()]))
    stem = module.replace(".", "/")
    for base in folders:
        for path in [module] if is_path else [f"{stem}/__init__.py", f"{stem}.py"]:
            if (file := base / Path(path).expanduser()).is_file():
                if is_path:
                    return Hook(name, file.stem, function, str(file), str(file.parent))
                return Hook(name, module, function, str(file), str(base))
    if is_path or (origin := _origin(module)) is None:
        places = " or ".join(map(str, folders))
        missing = f"file {module} in {places}" if is_path else f"{stem}.py in {places}, and no such package"
        raise SettingError(f"{setting}: cannot import {name}: there is no {missing}")
    return Hook(name, module, function, origin, "")


def _origin(module: str) -> str | None:
    """Unlike `find_spec` alone, it does not run the packages above the module."""
    top, *rest = module.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:
        return None
    for part in rest:
        if spec is not None:
            spec = PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
    return None if spec is None else spec.origin or ""


class Hooks(WorkerPool):
    """Workers that import the hooks as they start, so that importing counts against no call's deadline."""

    def __init__(self, setting: str, hooks: Sequence[Hook], *, deadline: float, size: int) -> None:
        super().__init__(
            f"{__name__}:_call",
            prepare=f"{__name__}:_load_all",
            prepare_arguments=(list(hooks),),
            deadline=deadline,
            size=size,
            patience=max(1.0, deadline),  # users' code sleeps and waits for sockets, which takes no CPU
        )
        self._setting = setting
        self._names = ", ".join(hook.name for hook in hooks)

    async def __aenter__(self) -> Self:
        """Raises SettingError unless every hook can be imported."""
        await super().__aenter__()
        try:
            await self._check()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def _check(self) -> None:
        try:
            faults = await self.call(None, "", None)
        except ServiceError as error:
            raise SettingError(f"{self._setting}: cannot import {self._names}: {error}") from None
        if faults:
            raise SettingError("\n".join(f"{self._setting}: {fault}" for fault in faults))

    async def run(self, hook: Hook, argument: object, convert: Callable[[Any], Any]) -> Any:
        """The hook's result, as `convert` leaves it in the worker. Raises GivenUp."""
        result, fault = await self.call(convert, hook.name, argument)
        if fault:
            raise GivenUp("crashed", fault)
        return result


def _load_all(hooks: list[Hook]) -> None:
    sys.stdout = sys.stderr
    sys.dont_write_bytecode = True  # a cached copy would hide an edit made within the same second
    signal.setitimer(signal.ITIMER_PROF, _IMPORT_DEADLINE)
    for hook in hooks:
        try:
            _loaded[hook.name] = _load(hook)
        except BaseException as error:
            _faults.append(f"cannot import {hook.name}: {_describe(error, hook.file)}")
    signal.setitimer(signal.ITIMER_PROF, 0)


def _load(hook: Hook) -> Callable[..., Any]:
    if hook.folder and hook.folder not in sys.path:
        sys.path.append(hook.folder)  # last, so that no file there replaces a library
    if not hook.folder or _origin(hook.module) == hook.file:
        module = importlib.import_module(hook.module)
    else:  # its name is also a library's, as `statistics` is
        alias = f"_hook_{blake2b(hook.file.encode(), digest_size=8).hexdigest()}"
        if alias not in sys.modules:
            spec = importlib.util.spec_from_file_location(alias, hook.file)
            assert spec and spec.loader
            sys.modules[alias] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[alias])
        module = sys.modules[alias]
    try:
        function: Any = reduce(getattr, hook.function.split("."), module)
    except AttributeError:
        raise AttributeError(f"{hook.file or hook.module} has no {hook.function}") from None
    if not callable(function) or inspect.iscoroutinefunction(function):
        raise TypeError(f"{hook.function} is not a plain function")
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise TypeError(f"{hook.function} must take one argument") from None
    except ValueError:
        pass  # compiled code may have no signature
    return function  # type: ignore[no-any-return]


def _call(convert: Callable[[Any], Any] | None, name: str, argument: object) -> Any:
    """Without `convert`, it answers with what could not be imported."""
    if convert is None:
        return _faults
    if name not in _loaded:  # its file was edited after the check
        return None, "; ".join(_faults)
    function = _loaded[name]
    try:
        return convert(function(argument)), ""
    except BaseException as error:
        return None, _describe(error, getattr(getattr(function, "__code__", None), "co_filename", ""))


def _describe(error: BaseException, file: str) -> str:
    """With the last line of the user's file that it passed."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" ({Path(file).name}, line {lines[-1]})" if lines else ""
    return f"{type(error).__name__}: {str(error)[:300]}{place}".encode(errors="replace").decode()
