from dataclasses import replace

import pytest

from gcsa_lite.reproduction import benchmark
from gcsa_lite.reproduction.benchmark import run_benchmark, run_detector
from gcsa_lite.reproduction.results import save_results
from gcsa_lite.reproduction.runs import Study
from gcsa_lite.reproduction.tables import benchmark_table, parser_table
from gcsa_lite.text.parsing import load_parser


def test_each_parser_is_compared_with_the_runs_own(tiny_encoder, tmp_path, monkeypatch):
    study = Study("sample", tmp_path, encoder=tiny_encoder, parser="bundled", device="cpu")
    study.settings = replace(study.settings, epochs=2)
    study.benchmark = replace(study.benchmark, epochs=2)
    installed = {
        "own": study.task.parser,
        "a twin": replace(study.task.parser, name="twin"),
        "a chain": load_parser("chain"),
    }
    monkeypatch.setattr(benchmark, "installed_parsers", lambda: installed)
    run_benchmark(study, ["gcsa"])
    run_detector(study)
    benchmark.run_parsers(study)
    results = save_results(study)
    table, usual = parser_table(results), benchmark_table(results).F1
    assert list(table.index) == [
        "gcsa retrained with a twin",
        "detector switched to a twin",
        "detector switched to a chain",
    ]
    assert list(table.F1[:2]) == [usual["gcsa"], usual["detector"]] and not table.difference[:2].any()
    assert table.difference.iloc[2] == pytest.approx(table.F1.iloc[2] - usual["detector"], abs=0.002)
