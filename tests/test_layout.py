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
from gcsa_lite.doors import OLD_PATHS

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


def test_the_package_itself_uses_no_old_path_and_no_old_name():
    old = {"gcsa_lite.course.old_names", *(f"gcsa_lite.{path}" for paths in OLD_PATHS.values() for path in paths)}
    assert not old & {used for path in MODULES.values() for used in modules_used_by(path)}
    assert old & set(MODULES) == {"gcsa_lite.course.old_names"}


@pytest.mark.parametrize("door", DOORS)
def test_the_manual_lists_just_what_a_door_opens_to(door):
    rows = (ROOT / "docs" / "api.md").read_text(encoding="utf-8").splitlines()
    [row] = [row for row in rows if row.startswith(f"| `gcsa_lite.{door}` |")]
    module = import_module(f"gcsa_lite.{door}")
    assert sorted(re.findall(r"`(\w+)`", row)) == sorted(module.__all__)
    assert all(getattr(module, name) is not None for name in module.__all__)


def test_notebooks_and_docs_import_only_from_doors():
    notebooks = [nbformat.read(path, as_version=4) for path in (ROOT / "notebooks").glob("*.ipynb")]
    sources = [cell.source for notebook in notebooks for cell in notebook.cells if cell.cell_type == "code"]
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        sources += re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    imports = {pair for source in sources if "gcsa_lite" in source for pair in imported_by(source)}
    assert len(imports) > 50
    for module, name in imports:
        assert (
            module in ("gcsa_lite", *(f"gcsa_lite.{door}" for door in DOORS)) and name in import_module(module).__all__
        )


def test_benchmarks_import_only_from_doors():
    used = {module for path in (ROOT / "benchmarks").glob("*.py") for module in modules_used_by(path)}
    assert used and used <= {"gcsa_lite", *(f"gcsa_lite.{door}" for door in DOORS)}


def test_what_the_first_lessons_import_never_waits_for_torch():
    program = """
import sys
from gcsa_lite import Detector, evaluate, train
from gcsa_lite.course import check
from gcsa_lite.experiment.datasets import load_dataset
from gcsa_lite.lookup import Trie
from gcsa_lite.training import score
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_an_old_path_serves_every_form_of_import_and_no_other_name():
    import gcsa_lite.experiment.training as old

    from gcsa_lite.reproduction import findings, verdicts
    from gcsa_lite.training import Settings

    starred = {}
    exec("from gcsa_lite.experiment.training import *", starred)
    assert old.Settings is starred["Settings"] is Settings and callable(starred["train"])
    assert verdicts.findings is findings and callable(verdicts.verdicts)
    for statement in ("from gcsa_lite.text.folding import nothing", "import gcsa_lite.experiment.nothing"):
        with pytest.raises(ImportError):
            exec(statement)
