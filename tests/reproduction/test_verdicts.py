import json
import runpy
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from gcsa_lite.errors import GcsaError
from gcsa_lite.reproduction.benchmark import COSTS
from gcsa_lite.reproduction.claims import (
    CONTROLS,
    INCONCLUSIVE,
    NOT_REPRODUCED,
    PARTS,
    REPRODUCED,
    SMALLER,
    are_opposite,
    findings,
    judge,
    verdict_table,
    verdicts_by_seed,
)
from gcsa_lite.reproduction.counting import Difference, Key, measures, single
from gcsa_lite.reproduction.protocol import TRIALS
from gcsa_lite.reproduction.results import means, recorded_results, save_results, save_trials
from gcsa_lite.resources import BUNDLED_DATA

TOOLS = Path(__file__).parents[2] / "tools"
RIVALS = ("fss-gcn with lookup", "tpc-gcn with lookup")
# An invented world in which every claim of the paper is true. A pair is F1 with a thin lexicon, and with the whole.
WORLD = {
    "same inputs": {"dfa": (0.2, 0.6), "linear": 0.6, "fss-gcn": 0.7, "tpc-gcn": 0.7, "gcsa-sigmoid": (0.9, 0.9)}
    | dict.fromkeys(RIVALS, (0.7, 0.8)),
    "paper ablations": {"gcsa-sigmoid": 0.9, "chain": 0.8, "loops alone": 0.8, "no attention": 0.8},
    "tree control": {"true tree": 0.9, "chain": 0.4},
    "tree": dict.fromkeys(COSTS, 100),
    "set-up": {"real_trees": True},
    "roles": {"none": 0.2, "chain": 0.3, "parsed": 0.4},
    "kinds": {"lookup": 0.1, "no attention": 0.2, "gcsa-sigmoid": 0.5},
    "new kinds": {"no attention": 0.1, "gcsa-sigmoid": 0.2},
}


def results_of(folder, changes, luck=lambda method, seed, fold: 0):
    world = {name: levels | changes.get(name, {}) for name, levels in WORLD.items() if changes.get(name, 1)}
    found = measures("set-up", "parser", {"real_trees": single(world.pop("set-up")["real_trees"])})
    for cost, growth in world.pop("tree").items():
        found |= measures("tree", "dfa", {cost: single(1)}, 0.01) | measures("tree", "dfa", {cost: single(growth)})
    trials = [
        {"experiment": name, "method": method, "seed": seed, "metric": metric, "value": level}
        for name in ("roles", "kinds", "new kinds")
        for method, level in world.pop(name, {}).items()
        for seed, metric in product((0, 1, 2), ("f1", *(f"f1_on_fifth_{number}" for number in range(5))))
    ]
    save_trials(pd.DataFrame(trials), folder)
    for experiment, levels in world.items():
        for (method, level), seed, fold, metric in product(levels.items(), *[(0, 1, 2)] * 2, ("f1", "unseen_accuracy")):
            for share, figure in zip((0.2, 1.0), level, strict=True) if isinstance(level, tuple) else [(1.0, level)]:
                found[Key(experiment, method, share, seed, metric, fold)] = single(figure + luck(method, seed, fold))
    return save_results(SimpleNamespace(measures=found, out_dir=folder))


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.1, 9, REPRODUCED),
        (0.1, 2, SMALLER),
        (0, 4.9, NOT_REPRODUCED),
        (-9, -1, NOT_REPRODUCED),
        (-1, 5.1, INCONCLUSIVE),
    ],
)
def test_the_rule_for_a_claimed_size_of_five(low, high, verdict):
    assert judge(Difference((low + high) / 2, low, high), 5) == verdict


def test_a_real_lead_supports_a_claim_that_gives_no_size():
    assert judge(Difference(1, 0.1, 2), 5, is_claimed=False) == REPRODUCED


@pytest.mark.parametrize(
    ("changes", "unsupported"),
    [
        ({}, {}),
        ({"same inputs": {"dfa": (0.6, 0.8)}}, {"A": SMALLER, "D": SMALLER}),
        ({"same inputs": {"fss-gcn": 0.9}}, {"B": NOT_REPRODUCED}),
        ({"same inputs": {"fss-gcn": 0.88}}, {"B": SMALLER}),
        ({"same inputs": {"tpc-gcn": 0.5}}, {"B": INCONCLUSIVE, "D": INCONCLUSIVE}),
        ({"same inputs": {RIVALS[0]: (0.9, 0.95)}}, {"D": NOT_REPRODUCED}),
        ({"paper ablations": {"chain": 0.9}}, {"C": NOT_REPRODUCED}),
        ({"tree control": {"chain": 0.75}}, {"C": INCONCLUSIVE}),
        ({"tree control": None}, {"C": INCONCLUSIVE}),
        ({"set-up": {"real_trees": False}}, {"C": INCONCLUSIVE}),
        ({"roles": {"chain": 0.9}, "kinds": None}, {}),
        ({"paper ablations": {"no attention": 0.95}}, {"E(ii)": NOT_REPRODUCED}),
        ({"tree": {"scan_seconds": 3}}, {"F(ii)": NOT_REPRODUCED}),
        ({"tree": {"megabytes": 3}}, {"F(i)": NOT_REPRODUCED}),
    ],
    ids=str,
)
def test_each_verdict_follows_its_own_evidence(tmp_path, changes, unsupported):
    verdicts = verdict_table(results_of(tmp_path, changes)).verdict
    assert len(verdicts) == 8 and verdicts[verdicts != REPRODUCED].to_dict() == unsupported


def test_the_trials_alone_settle_no_claim(tmp_path):
    results = results_of(tmp_path, {})
    assert set(verdict_table(results[results.experiment.isin(TRIALS)]).verdict) == {INCONCLUSIVE}


def test_a_verdict_that_turns_on_the_seed_is_seen(tmp_path):
    results = results_of(tmp_path, {}, lambda method, seed, fold: 0.3 * (method == "fss-gcn" and seed == 2))
    assert list(verdicts_by_seed(results).loc["B"]) == [INCONCLUSIVE, REPRODUCED, REPRODUCED, NOT_REPRODUCED]


def test_the_weekly_check_fails_only_on_an_opposite(tmp_path, monkeypatch):
    passes = runpy.run_path(str(TOOLS / "check_verdicts.py"))["passes"]
    monkeypatch.setitem(passes.__globals__, "recorded_results", lambda: results_of(tmp_path, {}))
    assert [passes(results_of(tmp_path, {"same inputs": {"fss-gcn": f1}})) for f1 in (0.7, 0.88, 0.9)] == [1, 1, 0]


def test_the_committed_run_has_all_the_evidence_and_its_guards_held():
    record, results = json.loads((BUNDLED_DATA / "results" / "cpu.json").read_bytes()), recorded_results()
    assert record["profile"] == "cpu" and not record["uncommitted_changes"] and not record["resumed"]
    assert not findings(results, [*PARTS, *CONTROLS]).why.str.contains("not tested").any()
    assert means(results, "planted").accuracy["untrained rule"] <= 0.55
    by_seed = verdicts_by_seed(results)
    assert by_seed.shape == (8, 4)
    assert not any(are_opposite(*pair) for row in by_seed.to_numpy() for pair in product(row, row))


def test_the_tables_in_the_docs_are_made_from_the_committed_results():
    tool, results = runpy.run_path(str(TOOLS / "write_tables.py")), recorded_results()
    pages = [path.read_text(encoding="utf-8") for path in tool["PAGES"]]
    assert all(any(f"<!-- table: {name} -->" in page for page in pages) for name in tool["TABLES"])
    assert [tool["with_tables"](page, results) for page in pages] == pages, "run tools/write_tables.py"


@pytest.mark.parametrize("slip", [{"experiment": "same input"}, {"first": "gcsa-paper"}, {"second": "DFA"}])
def test_a_slip_in_a_comparison_is_an_error_and_not_a_verdict(slip):
    with pytest.raises(GcsaError, match="no experiment measures"):
        replace(PARTS[0], **slip)
