"""The code of a user's own observer: its file and the helper modules beside it, as they are now."""

import ast
import importlib
import importlib.util
import pkgutil
import runpy
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from idealview.errors import suggest

Code = dict[str, bytes]  # by each file's path from the observer's folder, written with /

_lock = threading.RLock()
_sent_files: ContextVar[Mapping[str, Path] | None] = ContextVar("sent_files", default=None)
_imported: dict[str, tuple[Path, Code]] = {}  # for each helper, what it was last imported with


def source_file(name: str, folder: Path) -> Path | None:
    """The file of `module:Name`, in `folder` or else the working folder."""
    file = name.rpartition(":")[0].removesuffix(".py") + ".py"
    return next((path for path in (folder / file, Path(file)) if path.is_file()), None)


@contextmanager
def using_files(files: Mapping[str, Path]) -> Iterator[None]:
    """On a cluster's worker: take these observers from these files, and no other from any."""
    token = _sent_files.set(files)
    sys.path.extend(homes := [str(path.parent) for path in files.values()])  # for late imports
    try:
        yield
    finally:
        _sent_files.reset(token)
        for home in homes:
            sys.path.remove(home)


def resolve(name: str, folder: Path) -> Any:
    """Find `module:Name` in its file, which is run afresh, or else in an installed module."""
    module, _, attribute = name.rpartition(":")
    sent = _sent_files.get()
    path = source_file(name, folder) if sent is None else sent.get(name)
    if path is None:
        return pkgutil.resolve_name(f"{module.removesuffix('.py').rpartition('/')[2]}:{attribute}")
    with fresh_imports(path):
        names = runpy.run_path(str(path), run_name=path.stem)
    if attribute not in names:
        classes = [each for each, value in names.items() if isinstance(value, type)]
        raise LookupError(f"{path} defines no '{attribute}'. {suggest(attribute, classes)}")
    return names[attribute]


def code_of(path: Path) -> Code:
    """The file, and each module or package beside it that it names, directly or through those."""
    home, code, waiting = path.parent, {}, [path]
    while waiting:
        file = waiting.pop()
        if (key := file.relative_to(home).as_posix()) not in code and file.is_file():
            code[key] = file.read_bytes()
            waiting += [each for name in _names_in(code[key]) for each in _files_of(name, home)]
    return dict(sorted(code.items()))


@contextmanager
def fresh_imports(path: Path) -> Iterator[None]:
    """Let the file import its helpers, and never a version from before an edit."""
    home, code = path.resolve().parent, code_of(path)
    with _lock:
        for name in {key.partition("/")[0].removesuffix(".py") for key in code}:
            earlier_home, earlier_code = _imported.get(name, (home, None))
            if (earlier_home, earlier_code) != (home, code):
                _forget(name, home, earlier_home)
                _imported[name] = home, code
        sys.path.insert(0, str(home))
        try:
            yield
        finally:
            sys.path.remove(str(home))


def _forget(name: str, home: Path, earlier_home: Path) -> None:
    """Drop a helper, but no installed module that shares its name."""
    module = sys.modules.get(name)
    places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
    if any(Path(place).resolve().parent in (home, earlier_home) for place in places if place):
        for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
            del sys.modules[loaded]
    for file in _files_of(name, home):
        with suppress(OSError):  # bytecode misses an edit within a second that keeps the length
            Path(importlib.util.cache_from_source(str(file))).unlink()
    importlib.invalidate_caches()


def _files_of(name: str, home: Path) -> list[Path]:
    return [home / f"{name}.py", *(home / name).rglob("*.py")]


def _names_in(source: bytes) -> set[str]:
    """The top-level names that it imports, by a statement or by `import_module("name")`."""
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):  # running it will say so
        return set()
    names = []
    for node in nodes:
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom(module=str() as name, level=0):
                names.append(name)
            case ast.Call(
                func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str() as name), *_],
            ):
                names.append(name)
    tops = {name.partition(".")[0] for name in names}
    return set(filter(str.isidentifier, tops)) - {"idealview"}  # a clone may lie beside it
