import hashlib
import json
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from gcsa_lite import GcsaError, cli, downloads


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server on localhost, and a manifest that names only it."""
    site = tmp_path / "site"
    (site / "体育").mkdir(parents=True)
    for name, data in {"a.txt": b"first", "体育/0.txt": b"", "体育/5.txt": b"five", "体育/10.txt": b"ten"}.items():
        (site / name).write_bytes(data)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as http:
        source = {"url": f"http://127.0.0.1:{http.server_port}/", "credit": "a test", "licence": "none"}
        series = {"pattern": "体育/{}.txt", "stop": 11, "step": 5, "sha256": sha256(b"fiveten")}
        manifest = {"one": source | {"files": {"a.txt": sha256(b"first")}}, "many": source | {"series": series}}
        (tmp_path / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
        monkeypatch.setattr(downloads, "MANIFEST", tmp_path / "manifest.json")
        monkeypatch.setenv("GCSA_DATA_DIR", str(tmp_path / "data"))
        Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()


def stop(server):
    server.shutdown()
    server.server_close()


def test_files_are_downloaded_once(server):
    assert (downloads.fetch("one") / "a.txt").read_bytes() == b"first"
    assert (downloads.fetch("many") / "体育" / "10.txt").read_bytes() == b"ten"
    stop(server)
    assert [downloads.fetch(name).name for name in ("one", "many")] == ["one", "many"]


def test_a_download_with_the_wrong_hash_is_discarded(server, tmp_path):
    (tmp_path / "site" / "a.txt").write_bytes(b"tampered")
    with pytest.raises(GcsaError, match="wrong SHA-256"):
        downloads.fetch("one")
    assert not list((tmp_path / "data" / "one").iterdir())


def test_a_series_with_one_wrong_file_is_refused(server, tmp_path):
    (tmp_path / "site" / "体育" / "5.txt").write_bytes(b"tampered")
    with pytest.raises(GcsaError, match="wrong SHA-256"):
        downloads.fetch("many")


def test_a_file_changed_on_disk_is_refused_and_left_alone(server):
    path = downloads.fetch("one") / "a.txt"
    path.write_bytes(b"edited")
    with pytest.raises(GcsaError, match="wrong SHA-256"):
        downloads.fetch("one")
    assert path.read_bytes() == b"edited"


def test_a_file_missing_from_the_server_is_named(server, tmp_path):
    (tmp_path / "site" / "a.txt").unlink()
    with pytest.raises(GcsaError, match="a.txt: the server answered 404"):
        downloads.fetch("one")


def test_an_unreachable_server_ends_the_command_with_one_line(server, monkeypatch):
    stop(server)
    monkeypatch.setattr(sys, "argv", ["gcsa", "fetch", "one"])
    monkeypatch.setattr(cli, "_log_to_stderr", lambda: None)
    with pytest.raises(SystemExit, match=r"\Agcsa: cannot download .*a\.txt: the server is unreachable.*\Z"):
        cli.main()


def test_the_manifest_matches_the_local_copies(shared, monkeypatch):
    monkeypatch.setattr(downloads.pooch, "retrieve", lambda url, *_, **__: pytest.fail(f"would download {url}"))
    fetched = {downloads.fetch(name) for name in downloads.manifest()}
    assert fetched == {folder.resolve() for folder in (shared / "data").iterdir() if folder.is_dir()}
