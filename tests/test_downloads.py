import hashlib
import json
import logging
import random
import shutil
import socket
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from gcsa_lite import GcsaError, resources
from gcsa_lite import __main__ as command
from gcsa_lite.cli import course
from gcsa_lite.model.encoder import Encoder


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Handler(SimpleHTTPRequestHandler):
    """With the server's `cut` set, it drops the connection after that many bytes. With `resumes`, it obeys Range."""

    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if not path.is_file():
            return self.send_error(404)
        if self.server.refusals:
            self.send_response(self.server.refusals.pop())
            self.send_header("Retry-After", "1")
            self.send_header("Content-Length", "0")
            return self.end_headers()
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.server.resumes else 0
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", path.stat().st_size - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{path.stat().st_size - 1}/{path.stat().st_size}")
        self.end_headers()
        self.wfile.write(path.read_bytes()[start:][: self.server.cut])


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server on localhost, and a manifest that names only it."""
    site = tmp_path / "site"
    (site / "体育").mkdir(parents=True)
    for name, data in {"a.txt": b"first", "体育/0.txt": b"", "体育/5.txt": b"five", "体育/10.txt": b"ten"}.items():
        (site / name).write_bytes(data)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as http:
        http.cut, http.resumes, http.starts, http.refusals = None, True, [], []
        source = {"url": f"http://127.0.0.1:{http.server_port}/", "credit": "a test", "licence": "none"}
        series = {"pattern": "体育/{}.txt", "stop": 11, "step": 5, "sha256": sha256(b"fiveten")}
        manifest = {"one": source | {"files": {"a.txt": sha256(b"first")}}, "many": source | {"series": series}}
        (tmp_path / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
        monkeypatch.setattr(resources, "MANIFEST", tmp_path / "manifest.json")
        monkeypatch.setenv("GCSA_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 2**16)
        monkeypatch.setattr("huggingface_hub.file_download.time.sleep", lambda _: None)
        Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()


def stop(server):
    server.shutdown()
    server.server_close()


def test_files_are_downloaded_once(server):
    assert (resources.fetch("one") / "a.txt").read_bytes() == b"first"
    assert (resources.fetch("many") / "体育" / "10.txt").read_bytes() == b"ten"
    stop(server)
    assert [resources.fetch(name).name for name in ("one", "many")] == ["one", "many"]


def add_source(name, url, files):
    sources = resources.manifest() | {name: {"url": url, "files": {f: sha256(data) for f, data in files.items()}}}
    resources.MANIFEST.write_text(json.dumps(sources), encoding="utf-8")


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_goes_on_where_it_stopped_or_else_starts_again(server, tmp_path, resumes):
    data = random.Random(0).randbytes(400_000)
    (tmp_path / "site" / "big").write_bytes(data)
    add_source("big", f"http://127.0.0.1:{server.server_port}/", {"big": data})
    (tmp_path / "data" / "big").mkdir(parents=True)
    (tmp_path / "data" / "big" / "big.part").write_bytes(data[:250_000])
    server.cut, server.resumes = 1000, resumes
    with pytest.raises(GcsaError, match="again to resume"):
        resources.fetch("big")
    assert not resources.is_fetched("big")
    server.cut = None
    assert [path.read_bytes() for path in resources.fetch("big").iterdir()] == [data]
    assert (server.starts[-1] > 200_000) == resumes


def test_a_connection_that_keeps_dropping_still_brings_the_whole_file(server, tmp_path):
    data = random.Random(0).randbytes(400_000)
    (tmp_path / "site" / "big").write_bytes(data)
    add_source("big", f"http://127.0.0.1:{server.server_port}/", {"big": data})
    server.cut = 150_000
    assert (resources.fetch("big") / "big").read_bytes() == data and len(server.starts) > 2


def test_the_encoder_comes_from_a_mirror_and_its_folder_can_be_moved(server, tmp_path, tiny_encoder, monkeypatch):
    hosted = shutil.copytree(tiny_encoder, tmp_path / "site" / "bert")
    add_source("encoder", "https://huggingface.co/bert/", {path.name: path.read_bytes() for path in hosted.iterdir()})
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
    resources.fetch("encoder")
    stop(server)
    monkeypatch.setenv("GCSA_DATA_DIR", str((tmp_path / "data").rename(tmp_path / "carried")))
    assert Encoder(device="cpu").fingerprint == Encoder(tiny_encoder, device="cpu").fingerprint


def test_a_download_with_the_wrong_hash_is_discarded(server, tmp_path):
    (tmp_path / "site" / "a.txt").write_bytes(b"tampered")
    with pytest.raises(GcsaError, match="wrong SHA-256"):
        resources.fetch("one")
    assert not list((tmp_path / "data" / "one").iterdir())


def test_a_series_with_one_wrong_file_is_refused(server, tmp_path):
    (tmp_path / "site" / "体育" / "5.txt").write_bytes(b"tampered")
    with pytest.raises(GcsaError, match="wrong SHA-256"):
        resources.fetch("many")


def test_a_file_changed_on_disk_is_refused_and_left_alone(server):
    path = resources.fetch("one") / "a.txt"
    path.write_bytes(b"edited")
    with pytest.raises(GcsaError, match="wrong SHA-256"):
        resources.fetch("one")
    assert path.read_bytes() == b"edited"


def test_a_file_missing_from_the_server_is_named(server, tmp_path):
    (tmp_path / "site" / "a.txt").unlink()
    with pytest.raises(GcsaError, match="a.txt: the server answered 404"):
        resources.fetch("one")


def test_an_unreachable_server_ends_the_command_with_one_line(server, monkeypatch):
    stop(server)
    monkeypatch.setattr(sys, "argv", ["gcsa", "fetch", "one"])
    monkeypatch.setattr(command, "log", logging.Logger("unheard"))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit, match=r"\Agcsa: cannot download .*a\.txt: the connection failed.*\Z"):
        command.main()


def test_a_server_that_never_answers_is_given_up_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "_SECONDS_TO_CONNECT", 0.2)
    monkeypatch.setattr("huggingface_hub.file_download.http_get", lambda *_, **__: pytest.fail("it would retry"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", address := f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(GcsaError, match="connection failed.*GCSA_DATA_DIR"):
            resources.download(f"{address}/a", tmp_path / "a", None)
        with pytest.raises(GcsaError, match="connection failed.*HF_ENDPOINT"):
            Encoder("nobody/nothing")


def test_the_manifest_matches_the_local_copies(shared, monkeypatch):
    monkeypatch.setattr(resources, "download", lambda url, *_, **__: pytest.fail(f"would download {url}"))
    fetched = {resources.fetch(name) for name in resources.manifest() if name != resources.ENCODER}
    assert fetched and fetched <= {folder.resolve() for folder in (shared / "data").iterdir() if folder.is_dir()}


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_waited_for(server, status):
    server.refusals = [status]
    assert (resources.fetch("many") / "体育" / "5.txt").read_bytes() == b"five"


def test_a_public_run_fetches_its_data_before_any_notebook(server, monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr("gcsa_lite.training.datasets.fetch", asked.append)
    monkeypatch.setattr("gcsa_lite.classroom.execution.run_notebooks", lambda *_: asked.append("the notebooks"))
    course.run(None, "cpu", tmp_path)
    assert {"thucnews", "cold", "toxirewrite"} < set(asked) and asked[-1] == "the notebooks"


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(tmp_path, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:1")
    assert "connection failed" in resources.connection_fault("http://127.0.0.1:2/a")
    monkeypatch.setenv("all_proxy", "socks://me:secret@127.0.0.1:1")
    with pytest.raises(GcsaError, match="all_proxy.*socks5://") as raised:
        resources.download("http://127.0.0.1:1/a", tmp_path / "a", None)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("is_changed", [False, True])
def test_bert_is_checked_and_resumed_without_gcsa_fetch(server, tmp_path, tiny_encoder, monkeypatch, is_changed):
    hosted = shutil.copytree(tiny_encoder, tmp_path / "site" / "bert")
    add_source("encoder", "https://huggingface.co/bert/", {path.name: path.read_bytes() for path in hosted.iterdir()})
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    server.cut = (hosted / "model.safetensors").stat().st_size * 2 // 3
    if is_changed:
        (hosted / "config.json").write_text("{}")
        with pytest.raises(GcsaError, match="wrong SHA-256"):
            Encoder(device="cpu")
    else:
        assert Encoder(device="cpu").fingerprint == Encoder(tiny_encoder, device="cpu").fingerprint
