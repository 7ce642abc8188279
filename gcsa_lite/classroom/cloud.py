"""Setting up Colab or Kaggle. Their runtime ends if a package under it is upgraded, so we only ever add packages.

A handout's set-up cell installs gcsa-lite without its dependencies, and then runs this module.
"""

import os
import re
import subprocess
import sys
from importlib.metadata import distributions, requires
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

# What the notebooks and `gcsa detect` need beyond torch, transformers and Jupyter. pyproject.toml has their versions.
NEEDED = {
    *("accelerate", "ahocorasick-rs", "babel", "charset-normalizer", "confusable-homoglyphs", "conllu", "ijson"),
    *("jieba", "noto-cjk-sans-otc", "opencc", "openpyxl", "platformdirs", "psutil", "pydantic", "pypinyin"),
    *("snowballstemmer", "socksio", "spacy", "torch-geometric", "typer", "xlsxwriter", "more-itertools"),
}
PARSER = "zh_core_web_sm"
PARSER_WHEEL = (
    f"https://github.com/explosion/spacy-models/releases/download/{PARSER}-3.8.0/{PARSER}-3.8.0-py3-none-any.whl"
)


def _add(*requirements: str) -> bool:
    """Every package that is here is pinned, so pip fails sooner than change one."""
    versions = {package.name: package.version for package in reversed(list(distributions())) if package.name}
    with TemporaryDirectory() as folder:
        pins = Path(folder, "pins.txt")
        pins.write_text("".join(f"{name}=={version}\n" for name, version in versions.items()), encoding="utf-8")
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts", "--constraint", str(pins)]
        return subprocess.run([*command, *requirements]).returncode == 0


def main() -> None:
    absent = {name for name in NEEDED if not any(distributions(name=name))}
    missing = [line for line in requires("gcsa-lite") or [] if re.split(r"[^\w-]", line)[0] in absent]
    if missing and not _add(*missing):
        sys.exit(f"Cannot add {', '.join(missing)} without changing a package of this runtime.")
    if not find_spec(PARSER) and not _add(os.environ.get("GCSA_SPACY_MODEL") or PARSER_WHEEL, "--retries=0"):
        print("The parser could not be fetched. The course still runs, on stored trees for its sample.")
    print("Ready.")


if __name__ == "__main__":
    main()
