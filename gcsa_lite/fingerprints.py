"""A short hash of data and code, under which to keep whatever they determine.

It errs towards training again. Any edit to the package's training code changes every hash. A network is read from
memory, since a class from a notebook cell has no file, along with every global that has one of the names in its code.
"""

import hashlib
import sys
from collections.abc import Mapping
from functools import cache, cached_property
from importlib.metadata import packages_distributions
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import torch

_FOLDERS = ("text", "lookup", "model", "training", "moderation", "reproduction")
_SOURCE = [file.read_bytes() for name in _FOLDERS for file in sorted(Path(__file__).with_name(name).glob("*.py"))]
# PyTorch Geometric adds these to a layer, or to its class, as it is used.
_GENERATED = "inspector propagate collect edge_updater edge_collect _orig_propagate _orig_edge_updater".split()  # noqa: SIM905


def fingerprint(*values: object) -> str:
    return hashlib.sha256(b"".join([*_SOURCE, repr(_describe(values, {})).encode()])).hexdigest()[:16]


def _describe(value: Any, met: dict[int, Any]) -> Any:
    """Nested lists of plain values. `met` holds the code that is described already, and the data that is under way."""
    if isinstance(value, str | bytes | int | float | None):
        return value
    if id(value) in met:
        return getattr(value, "__qualname__", "itself")
    met[id(value)] = value
    description = [_describe(part, met) for part in _parts(value)]
    if not isinstance(value, type | FunctionType | ModuleType):
        del met[id(value)]
    return sorted(description, key=repr) if isinstance(value, set | frozenset) else description


def _parts(value: Any) -> Any:
    match value:
        case list() | tuple() | set() | frozenset():
            return value
        case Mapping():
            return value.items()
        case torch.Tensor() if not torch.nn.parameter.is_lazy(value):
            content = value.detach().cpu().flatten().contiguous().view(torch.uint8).numpy().tobytes()
            return [*value.shape, hashlib.sha256(content).digest()]
        case torch.nn.Module():
            return [type(value), _members(value)]
        case property() | cached_property():
            return [value.fget if isinstance(value, property) else value.func]
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names]
        case FunctionType() if _can_be_edited(value.__globals__.get("__name__")):
            names = _names_in(value.__code__)
            used = [value.__globals__.get(name) for name in names]
            imported = [sys.modules[name] for name in names if name in sys.modules and _can_be_edited(name)]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, used, imported]
        case CellType():
            return [value.cell_contents] if value != CellType() else []
        case type() if _can_be_edited(value.__module__):
            return [value.__bases__, _members(value)]
        case ModuleType():
            return [
                _members(value) if _can_be_edited(name := value.__name__) else (name, vars(value).get("__version__"))
            ]
        case _ if hasattr(value, "__wrapped__"):  # by a decorator
            return [value.__wrapped__]
        case type() | FunctionType():
            return [value.__qualname__, sys.modules.get(str(value.__module__).partition(".")[0])]
    try:
        return [value.__reduce_ex__(4)]  # what a pickle would keep
    except Exception:  # much cannot be pickled, such as a lock or an open file
        return [type(value)]


def _members(owner: object) -> dict[str, Any]:
    members = {name: member for name, member in vars(owner).items() if name not in _GENERATED}
    return {name: member for name, member in members.items() if callable(member) or not name.startswith("__")}


def _names_in(code: CodeType) -> list[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


@cache
def _can_be_edited(module: str | None) -> bool:
    """Our networks, and whatever pip has not installed. An editable install keeps its record far from its source."""
    package = str(module).partition(".")[0]
    if package == "gcsa_lite" or package in sys.stdlib_module_names:
        return str(module).startswith(("gcsa_lite.model.", "builtins"))
    file = Path(getattr(sys.modules.get(package), "__file__", None) or "")
    if {"site-packages", "dist-packages"} & set(file.parts):
        return False
    has_records = any(any(folder.glob("*.dist-info")) for folder in file.parents[:2])  # as after pip --target
    return not (has_records and package in packages_distributions())
