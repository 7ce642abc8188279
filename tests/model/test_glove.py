import gzip

import pytest

from gcsa_lite import GcsaError
from gcsa_lite.model.encoder import read_glove

CLEAN = "赌场 0.5 -1\n\u3000 1e-1 2\n. . . 3 4\n"


@pytest.mark.parametrize(
    "text", [CLEAN, f"3 2\n{CLEAN}", f"\ufeff{CLEAN}\n\n", CLEAN.replace("\n", " \r\n"), CLEAN.replace(" ", "\t")]
)
def test_files_as_they_are_published_give_the_same_vectors(tmp_path, text):
    (tmp_path / "v.txt").write_bytes(text.encode())
    read = {word: vector.tolist() for word, vector in read_glove(tmp_path / "v.txt").items()}
    assert read == {"赌场": [0.5, -1], "\u3000": [pytest.approx(0.1), 2], ". . .": [3, 4]}
    assert list(read_glove(tmp_path / "v.txt", ["赌场", "米饭"])) == ["赌场"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no vectors"),
        (b"a 1 2\nb 1\n", "line 2: expected a word and 2 numbers"),
        (b"a 1 2\nb 1 x\n", "line 2"),
        (b"a 1 2\nb 1 2 3\n", "line 2: expected a word and 2 numbers"),
        (b"a,1,2\n", "line 1"),
        (gzip.compress(CLEAN.encode(), mtime=0), "not text"),
    ],
)
def test_another_kind_of_file_is_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "v.txt").write_bytes(data)
    with pytest.raises(GcsaError, match=cause):
        read_glove(tmp_path / "v.txt")
