"""What can go wrong around DDParser. These need no DDParser: small programs and files stand in for it."""

import os
import signal
import sys
import tarfile
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from gcsa_lite import GcsaError
from gcsa_lite.classroom import doctor
from gcsa_lite.text import ddparser
from gcsa_lite.text.parsing import installed_parsers, load_parser

ECHO = """
import sys, time
for line in sys.stdin:
    if "die" in line: raise MemoryError("no room")
    if "hang" in line: time.sleep(60)
    print(line, end="", flush=True)
"""


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A folder served on localhost in place of Baidu's, and an environment that cannot start."""
    for name in ("site", "env/bin"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("bin/python", "python.exe"):
        (tmp_path / "env" / name).touch()
    monkeypatch.setenv("GCSA_DDPARSER_ENV", str(tmp_path / "env"))
    monkeypatch.setenv("GCSA_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.delenv("GCSA_DDPARSER_WEIGHTS", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as http:
        monkeypatch.setattr(ddparser, "OFFICIAL_WEIGHTS", f"http://127.0.0.1:{http.server_port}/weights.tar.gz")
        Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield tmp_path / "site"
        http.shutdown()


@pytest.fixture
def weights(tmp_path):
    (tmp_path / "my-toy").mkdir()
    for name in ("fields", "model.args", "model.pdparams"):
        (tmp_path / "my-toy" / name).write_text(name)
    return tmp_path / "my-toy"


@pytest.mark.parametrize(("request_", "message"), [("die", "MemoryError: no room$"), ("hang", "no answer in 2 sec")])
def test_a_process_that_dies_or_hangs_is_named_ended_and_replaced(monkeypatch, request_, message):
    monkeypatch.setattr(ddparser, "PATIENCE", 2)
    worker = ddparser.Worker([sys.executable, "-I", "-c", ECHO])
    assert worker.ask(["赌场"]) == ["赌场"]
    first = worker.process
    assert worker.ask(1) == 1 and worker.process is first
    with pytest.raises(GcsaError, match=message) as caught:
        worker.ask(request_)
    assert "\n" not in str(caught.value) and first.poll() is not None
    assert worker.ask(2) == 2
    worker.stop()


def test_a_process_that_never_reads_cannot_block_a_large_request(monkeypatch):
    monkeypatch.setattr(ddparser, "PATIENCE", 0.5)
    with pytest.raises(GcsaError, match="no answer"):
        ddparser.Worker([sys.executable, "-c", "import time; time.sleep(60)"]).ask("好" * 10**6)


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_after_ctrl_c_the_next_request_gets_its_own_answer(request):
    # A shell starts background jobs with Ctrl-C ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(partial(signal.signal, signal.SIGINT, previous))
    interrupts = ECHO.replace("time.sleep(60)", "import os; os.kill(os.getppid(), 2); time.sleep(1)")
    worker = ddparser.Worker([sys.executable, "-c", interrupts])
    with pytest.raises(KeyboardInterrupt):
        worker.ask("hang")
        time.sleep(5)
    assert worker.ask("next") == "next"
    worker.stop()


def test_a_missing_environment_gets_one_line_and_its_fix(gcsa, tmp_path, monkeypatch):
    monkeypatch.setenv("GCSA_DDPARSER_ENV", str(tmp_path / "absent"))
    result = gcsa("run", "04", "--parser", "ddparser", "--out", tmp_path / "out")
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "make ddparser" in result.stderr


def test_missing_weights_are_named_and_nothing_else_asks_for_them(weights, monkeypatch):
    assert [parser for parser in installed_parsers().values() if "ddparser" in parser.name] == []
    with pytest.raises(GcsaError, match="weights are missing.*answered 404"):
        load_parser("ddparser")
    (weights / "fields").unlink()
    monkeypatch.setenv("GCSA_DDPARSER_WEIGHTS", str(weights))
    with pytest.raises(GcsaError, match="my-toy lacks fields$"):
        load_parser("ddparser")


def test_the_default_weights_are_downloaded_once_and_a_bad_archive_is_not_kept(site, weights):
    (site / "weights.tar.gz").write_text("<html>Please sign in</html>")
    with pytest.raises(GcsaError, match="not an archive"):
        load_parser("ddparser")
    with tarfile.open(site / "weights.tar.gz", "w:gz") as archive:
        archive.add(weights, "any-name")
    assert load_parser("ddparser").name == "ddparser"
    (site / "weights.tar.gz").unlink()
    assert (ddparser.official_weights() / "fields").read_text() == "fields"
    assert "DDParser" in installed_parsers()


def test_other_weights_never_pass_for_ddparsers_or_for_each_other(weights, monkeypatch):
    monkeypatch.setenv("GCSA_DDPARSER_WEIGHTS", str(weights))
    name = load_parser("ddparser").name
    assert load_parser(name).name == name != "ddparser"
    assert ddparser.label(name) == "my-toy weights on DDParser's code"
    assert "cannot start DDParser" in doctor._parser().message
    (weights / "model.pdparams").write_text("trained again")
    for stale in (name, f"ddparser:{weights}"):
        with pytest.raises(GcsaError, match="set GCSA_DDPARSER_WEIGHTS"):
            load_parser(stale)
