import io
import json
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from gcsa_lite.__main__ import main
from gcsa_lite.errors import log, warn_once
from gcsa_lite.progress import collect_seldom
from gcsa_lite.training.datasets import load_dataset

# Optional: local copies of the public data, the benchmark's reference scorer, and lookup cases.
SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
collect_seldom()


def pytest_configure(config):
    """Parallel workers share the cores. If each took them all, their threads would mostly wait for one another."""
    if workers := config.getoption("numprocesses", None):
        cores = int(os.environ.get("OMP_NUM_THREADS") or psutil.cpu_count(logical=False) or 1)
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(max(1, cores // workers))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GCSA_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def in_english(monkeypatch):
    monkeypatch.setenv("GCSA_LANGUAGE", "en")


@pytest.fixture
def shared(monkeypatch):
    if not SHARED.is_dir():
        pytest.skip("no shared folder beside the checkout")
    monkeypatch.setenv("GCSA_DATA_DIR", str(SHARED / "data"))
    return SHARED


@pytest.fixture
def public_data(request):
    """In the folder that GCSA_DATA_DIR names, where whatever is missing is downloaded, or else beside the checkout."""
    if not os.environ.get("GCSA_DATA_DIR"):
        request.getfixturevalue("shared")


@pytest.fixture
def lookup_cases(shared):
    """Small inputs on which other filters went wrong."""
    cases = [json.loads(line) for line in (shared / "cases" / "lookup.jsonl").read_text(encoding="utf-8").splitlines()]
    assert cases
    return cases


@pytest.fixture
def reference(shared):
    return runpy.run_path(str(shared / "benchmark" / "reference.py"))


@pytest.fixture(scope="session")
def sample():
    return load_dataset("sample")


@pytest.fixture(scope="session")
def gcsa():
    """Run the command. It gets a process of its own only with an `env`, as for a test of pipes or encodings."""

    def run(*arguments, stdin="", env=None):
        words = list(map(str, arguments))
        if env is not None:
            command = [sys.executable, "-m", "gcsa_lite", *words]
            return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=os.environ | env)
        streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8") for name in ("stdout", "stderr")}
        level, status = log.level, 0
        warn_once.cache_clear()
        with pytest.MonkeyPatch.context() as patch:
            for name, value in (streams | {"stdin": io.TextIOWrapper(io.BytesIO(stdin.encode()))}).items():
                patch.setattr(sys, name, value)
            patch.setattr(sys, "argv", ["gcsa", *words])
            patch.setattr(signal, "signal", lambda *_: None)
            patch.setattr(log, "handlers", [])
            patch.setattr(log, "propagate", True)
            try:
                main()
            except SystemExit as end:
                status = 1 if isinstance(end.code, str) else end.code
                sys.stderr.write(f"{end.code}\n" if isinstance(end.code, str) else "")
        log.setLevel(level)
        for stream in streams.values():
            stream.seek(0)
        return subprocess.CompletedProcess(words, status, *(stream.read() for stream in streams.values()))

    return run


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, sample):
    """A three-layer BERT with random weights, for tests of mechanics and not of quality."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-encoder")
    letters = sorted({character for document in sample.train for character in document.text} - {" "})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters if c.isascii())]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(tokens), initializer_range=0.1, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def write_jsonl(tmp_path):
    def write(records, name="texts.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        return path

    return write
