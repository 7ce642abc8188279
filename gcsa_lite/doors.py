"""How names are imported: from a folder's front door, or by a path that a release had."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from itertools import chain
from pathlib import Path
from typing import Any

# Each door, and the modules of a release whose names are now behind it. Their other modules still exist.
OLD_PATHS = {
    "text": ["text.cleaning", "text.folding", "text.gold", "text.segmenting", "text.treebank"],
    "files": ["text.reading", "lookup.lexicon"],
    "lookup": ["lookup.aho_corasick", "lookup.dfa", "lookup.trie", "lookup.word_graph"],
    "model": ["model.attention", "model.collating", "model.devices", "model.gcn", "model.glove", "model.methods"],
    "training": [
        *("experiment", "experiment.datasets", "experiment.hardware", "experiment.metrics", "experiment.profiles"),
        *("experiment.training", "course.memory"),
    ],
    "moderation": ["experiment.topic_training", "experiment.topics"],
    "reproduction": [
        *("reproduction.control", "reproduction.growth", "reproduction.parsers", "reproduction.planted"),
        *("reproduction.robustness", "reproduction.same_inputs", "reproduction.steps", "reproduction.tallies"),
        *("reproduction.counts", "reproduction.unlisted", "reproduction.verdicts"),
    ],
    "course": ["course.comparisons", "course.findings", "course.panel", "course.style"],
    # This is no door. It holds the names that only old notebooks use.
    "course.old_names": ["model.gcsa", "model.tagger", "experiment.training", "reproduction.verdicts"],
}


def front_door(folder: str) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """`__all__`, `__getattr__` and `__dir__` for a folder whose `__init__.py` imports its names under TYPE_CHECKING.

    Editors follow those imports. Python makes each at the name's first use, so that nobody waits for torch in vain.
    The first block is public. A second may lend names to our own benchmarks, with no promise that they stay.
    """
    source = ast.parse(Path(str(sys.modules[folder].__file__)).read_bytes())
    blocks: Any = [statement.body for statement in source.body if isinstance(statement, ast.If)]
    homes = {alias.name: "." * line.level + (line.module or "") for line in chain(*blocks) for alias in line.names}
    public = [alias.name for line in blocks[0] for alias in line.names]

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {folder!r} has no attribute {name!r}")
        is_a_file = homes[name] == "."
        return import_module(f".{name}", folder) if is_a_file else getattr(import_module(homes[name], folder), name)

    return public, find, lambda: public


class OldPathFinder:
    """An import hook. Python asks it last, for a module that has no file."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, path = name.partition(".")
        homes = [f"{package}.{home}" for home, paths in OLD_PATHS.items() if package == "gcsa_lite" and path in paths]
        return ModuleSpec(name, self, loader_state=homes, is_package=True) if homes else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual kind. Inheriting this would import `random` before `python -m` can pass over a student's own."""

    def exec_module(self, module: Any) -> None:
        def find(name: str) -> Any:
            homes = list(map(import_module, module.__spec__.loader_state))
            if name == "__all__":
                return [each for home in homes for each in home.__all__]
            for home in homes:
                if name in home.__all__:
                    return getattr(home, name)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        module.__getattr__ = find
