import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import nbformat
import pytest

import gcsa_lite

PACKAGE = Path(gcsa_lite.__file__).parent
ROOT = PACKAGE.parent
FLOORS = ["text", "files", "lookup", "model", "training", "moderation", "reproduction", "course", "classroom", "cli"]
DOORS = FLOORS[:-2]
MODULES = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}


def imported_by(source):
    """Wherever the import stands, inside a function too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and not node.level and node.module.startswith("gcsa_lite"):
            yield from ((node.module, alias.name) for alias in node.names)


def modules_used_by(path):
    pairs = imported_by(path.read_text(encoding="utf-8"))
    return {f"{module}.{name}" if f"{module}.{name}" in MODULES else module for module, name in pairs}


def floor(module):
    folder = f"{module}.".split(".")[1]
    return FLOORS.index(folder) if folder in FLOORS else -1


def test_each_folder_imports_only_from_those_below_it():
    assert {path.parent.name for path in MODULES.values()} == {"gcsa_lite", *FLOORS}
    for module, path in MODULES.items():
        if module != "gcsa_lite.__main__":
            assert [used for used in modules_used_by(path) if floor(used) > floor(module)] == [], module


def test_no_modules_import_one_another_in_a_circle():
    order = list(TopologicalSorter({module: modules_used_by(path) for module, path in MODULES.items()}).static_order())
    assert order.index("gcsa_lite.text.spans") < order.index("gcsa_lite.model.pipeline")


def test_the_manual_promises_few_names_and_each_can_be_imported():
    rows = re.findall(r"^\| `(gcsa_lite[\w.]*)` \|(.*)", (ROOT / "docs" / "api.md").read_text("utf-8"), re.MULTILINE)
    promised = [getattr(import_module(door), name) for door, row in rows for name in re.findall(r"`(\w+)`", row)]
    assert 15 <= len(promised) <= 25


@pytest.mark.parametrize("door", DOORS)
def test_every_name_of_a_door_leads_somewhere(door):
    module = import_module(f"gcsa_lite.{door}")
    assert all(getattr(module, name) is not None for name in dir(module))


def test_notebooks_and_docs_import_only_from_doors():
    notebooks = [nbformat.read(path, as_version=4) for path in (ROOT / "notebooks").glob("*.ipynb")]
    sources = [cell.source for notebook in notebooks for cell in notebook.cells if cell.cell_type == "code"]
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        sources += re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    imports = {pair for source in sources if "gcsa_lite" in source for pair in imported_by(source)}
    assert len(imports) > 50
    for module, name in imports:
        assert module in ("gcsa_lite", *(f"gcsa_lite.{door}" for door in DOORS))
        assert hasattr(import_module(module), name)


def test_what_the_first_lessons_import_never_waits_for_torch():
    program = """
import sys
from gcsa_lite import Detector, evaluate, train
from gcsa_lite.course import check
from gcsa_lite.lookup import Trie
from gcsa_lite.training import load_dataset, score
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
