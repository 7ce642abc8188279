import json

import pytest

from gcsa_lite.classroom.execution import recording


def record_in(folder):
    return json.loads((folder / "run.json").read_text(encoding="utf-8"))


def test_a_record_stays_with_the_results_that_it_describes(tmp_path):
    with recording(tmp_path, {"profile": "first"}):
        (tmp_path / "steps").mkdir()
        (tmp_path / "steps" / "a.json").touch()
        (tmp_path / "results.csv").touch()
    first = record_in(tmp_path)
    assert not first["resumed"] and first["peak_memory_gb"] > 0 and first["processor"] and first["versions"]["torch"]

    with recording(tmp_path, {"profile": "another notebook"}):
        pass
    with pytest.raises(ZeroDivisionError), recording(tmp_path, {"profile": "failed"}):
        print(1 / 0)
    assert record_in(tmp_path) == first

    with recording(tmp_path, {"profile": "again"}):
        (tmp_path / "results.csv").unlink()
    assert record_in(tmp_path)["resumed"] and record_in(tmp_path)["profile"] == "again"
