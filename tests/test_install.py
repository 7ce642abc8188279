import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_pip_install_runs_the_course_outside_the_checkout(tmp_path, source):
    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", errors="replace")
        assert result.returncode == 0, result.stderr

    run(sys.executable, "-m", "venv", "env")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    target = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", CHECKOUT)
        [target] = tmp_path.glob("*.whl")
    run(programs / "pip", "install", "--constraint", CHECKOUT / "constraints.txt", target)
    run(programs / "gcsa", "run", "--out", "out")

    executed = [path.read_text(encoding="utf-8") for path in (tmp_path / "out").glob("*.ipynb")]
    assert len(executed) == len(list(CHECKOUT.glob("notebooks/*.ipynb")))
    assert not any("missing from font" in notebook or "findfont" in notebook for notebook in executed)
