"""The digest of the code behind a result. It follows imports, so no list of files is kept by hand."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_IMPORT = re.compile(rb"^ *from (fpnet\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def digest(module: str, but: str = "") -> str:
    """Of `module`, all that it imports from fpnet, and the RTL, templates and tables of their packages.

    The imports of the module `but` are not followed.
    """
    modules = _imported(module, but)
    packages = {path.parent for path in modules}
    files = [*modules, *(path for package in packages for path in _data_files(package))]
    contents = sorted((path.name, hashlib.sha256(path.read_bytes()).digest()) for path in files)
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]


def _imported(module: str, but: str) -> set[Path]:
    found: set[Path] = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name != but and (path := _source(name)) and path not in found:
            found.add(path)
            waiting += [name.rpartition(".")[0], *_imports(path)]
    return found


@cache
def _imports(path: Path) -> list[str]:
    """A name after `import` may be a module too."""
    return [
        f"{parent.decode()}{name}"
        for parent, names in _IMPORT.findall(path.read_bytes())
        for name in ("", *(f".{word}" for word in re.findall(r"\w+", names.decode())))
    ]


@cache
def _source(module: str) -> Path | None:
    """Where `module` lies, without importing it."""
    parts = module.split(".")
    spec = find_spec(".".join(parts[:2]))
    if not spec or not spec.origin:
        return None
    place = Path(spec.origin).parent.joinpath(*parts[2:])
    return next(filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))), None)


def _data_files(folder: Path) -> Iterator[Path]:
    """At any depth, but for those of sub-packages."""
    for path in folder.glob("[!._]*"):
        if path.is_dir() and not (path / "__init__.py").exists():
            yield from _data_files(path)
        elif path.is_file() and path.suffix != ".py":
            yield path
