import json
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from gcsa_lite.errors import GcsaError
from gcsa_lite.reproduction.benchmark import COSTS
from gcsa_lite.reproduction.claims import Contrast
from gcsa_lite.reproduction.counting import Difference, Key, counts_of, measures, single
from gcsa_lite.reproduction.protocol import LEXICON_SHARES
from gcsa_lite.reproduction.results import (
    CONTRADICTED,
    INCONCLUSIVE,
    SUPPORTED,
    findings,
    judge,
    means,
    recorded_results,
    save_results,
)
from gcsa_lite.reproduction.tables import verdict_table
from gcsa_lite.resources import BUNDLED_DATA

TOOLS = Path(__file__).parents[2] / "tools"
# An invented world in which every claim of the paper is true.
WORLD = {
    "same inputs": {"dfa": 0.5, "fss-gcn": 0.7, "tpc-gcn": 0.8, "gcsa-sigmoid": 0.9},
    "paper ablations": {"gcsa-sigmoid": 0.9, "chain": 0.8, "static vectors": 0.8, "static vectors, chain": 0.7},
    "tree control": {"true tree": 0.9, "chain": 0.4},
    "gambling": {"dfa": 0.5, "gcsa-sigmoid": 0.8},
    "fraud": {"dfa": 0.5, "gcsa-sigmoid": 0.8},
    "tree": dict.fromkeys(COSTS, 100),
    "set-up": {"real_trees": True},
}


def results_of(folder, changes):
    world = {name: levels | changes.get(name, {}) for name, levels in WORLD.items() if changes.get(name, 1)}
    found = measures("set-up", "parser", {"real_trees": single(world.pop("set-up")["real_trees"])})
    for cost, growth in world.pop("tree").items():
        for share, figure in ((0.01, 1), (1.0, growth)):
            found |= measures("tree", "dfa", {cost: single(figure)}, share)
    for experiment, levels in world.items():
        for method, level in levels.items():
            counts = counts_of([(text < 100 * level, 1) for text in range(100)])
            for share in LEXICON_SHARES:
                for fold in (0, 1):
                    found |= {
                        Key(experiment, method, share, 0, name, fold): counts for name in ("f1", "unseen_accuracy")
                    }
    return save_results(SimpleNamespace(measures=found, out_dir=folder))


@pytest.mark.parametrize(
    ("low", "high", "floor", "verdict"),
    [
        (0.1, 9, 0, SUPPORTED),
        (0.1, 2, 0, SUPPORTED),
        (0, 4.9, 0, CONTRADICTED),
        (-9, -1, 0, CONTRADICTED),
        (-1, 5.1, 0, INCONCLUSIVE),
        (0.1, 2, 3, CONTRADICTED),
        (2, 6, 3, INCONCLUSIVE),
    ],
)
def test_the_rule_for_a_claimed_size_of_five(low, high, floor, verdict):
    assert judge(Difference((low + high) / 2, low, high), 5, floor) == verdict


BOTH_TREES = {"C with BERT": INCONCLUSIVE, "C with static vectors": INCONCLUSIVE}


@pytest.mark.parametrize(
    ("changes", "unsupported"),
    [
        ({}, {}),
        ({"same inputs": {"tpc-gcn": 0.9}}, {"B GCSA over TPC-GCN": CONTRADICTED, "D GCSA over TPC-GCN": CONTRADICTED}),
        ({"same inputs": {"fss-gcn": 0.85}}, {"D TPC-GCN over FSS-GCN": CONTRADICTED}),
        ({"paper ablations": {"chain": 0.9}}, {"C with BERT": CONTRADICTED}),
        ({"paper ablations": {"static vectors, chain": 0.79}}, {"C with static vectors": INCONCLUSIVE}),
        ({"tree control": {"chain": 0.75}}, BOTH_TREES),
        ({"tree control": None}, BOTH_TREES),
        ({"set-up": {"real_trees": False}}, BOTH_TREES),
        ({"fraud": {"gcsa-sigmoid": 0.5}}, {"E fraud": CONTRADICTED}),
        ({"tree": {"scan_seconds": 3}}, {"F scan time": CONTRADICTED}),
    ],
    ids=str,
)
def test_each_verdict_follows_its_own_evidence(tmp_path, changes, unsupported):
    parts = findings(results_of(tmp_path, changes)).itertuples()
    assert {f"{p.claim} {p.part}": p.verdict for p in parts if p.verdict != SUPPORTED} == unsupported


def test_a_small_lead_over_the_dfa_is_not_far_more(tmp_path):
    assert verdict_table(results_of(tmp_path, {"same inputs": {"dfa": 0.74}})).verdict["A"] == CONTRADICTED


def test_a_claim_whose_parts_differ_names_them_and_the_check_notices(tmp_path):
    results = results_of(tmp_path, {"tree": {"megabytes": 2}})
    assert verdict_table(results).verdict["F"] == "contradicted (storage); supported (build time, scan time)"
    changes = runpy.run_path(str(TOOLS / "check_verdicts.py"))["changes"]
    assert any(line.startswith("F, storage: was supported") for line in changes(results))
    assert changes(recorded_results()) == []


def test_the_committed_run_is_one_unbroken_run_whose_guards_held():
    record, results = json.loads((BUNDLED_DATA / "results" / "cpu.json").read_bytes()), recorded_results()
    assert record["profile"] == "cpu" and not record["resumed"] and not record["uncommitted_changes"]
    assert findings(results).difference.notna().all()
    assert means(results, "planted").accuracy["untrained rule"] <= 0.55
    assert means(results, "tree control").f1["true tree"] - means(results, "tree control").f1["chain"] >= 0.2


def test_the_tables_in_the_docs_are_made_from_the_committed_results():
    tool, results = runpy.run_path(str(TOOLS / "write_tables.py")), recorded_results()
    pages = [path.read_text(encoding="utf-8") for path in tool["PAGES"]]
    assert all(any(f"<!-- table: {name} -->" in page for page in pages) for name in tool["TABLES"])
    assert [tool["with_tables"](page, results) for page in pages] == pages, "run tools/write_tables.py"


@pytest.mark.parametrize(
    "slip", [{"experiment": "same input"}, {"first": "gcsa-paper"}, {"second": "DFA"}, {"metric": "F1"}, {"share": 0.5}]
)
def test_a_slip_in_a_comparison_is_an_error_and_not_a_verdict(slip):
    right = Contrast("same inputs", "gcsa-sigmoid", "dfa")
    with pytest.raises(GcsaError, match="no experiment measures"):
        replace(right, **slip)
