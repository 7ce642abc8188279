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


def test_a_record_adds_up_each_experiments_time_and_passes_over_a_damaged_step(tmp_path):
    (tmp_path / "steps").mkdir()
    for name, label, seconds in (("a", "planted, linear, seed 0", 2), ("b", "planted, gcsa", 3), ("c", "steps", 9)):
        (tmp_path / "steps" / f"{name}.json").write_text(json.dumps({"label": label, "seconds": seconds}))
    (tmp_path / "steps" / "cut.json").write_text('{"label": "steps", "sec')
    with recording(tmp_path, {}):
        (tmp_path / "results.csv").touch()
    assert record_in(tmp_path)["processor_seconds"] == {"steps": 9, "planted": 5}
