from types import SimpleNamespace

import pandas as pd
import pytest

from gcsa_lite.reproduction.results import means, read_results, recorded_results, save_results, save_trials
from gcsa_lite.reproduction.trials import load_kinds, load_roles


@pytest.fixture(params=[False, True], ids=["synthetic", "real"])
def real(request):
    if request.param:
        request.getfixturevalue("public_data")
    return request.param


def test_roles_point_at_words_and_no_sentence_is_in_two_splits(real):
    splits = load_roles(real)
    texts = [sentence.tree.text for split in splits.values() for sentence in split]
    assert len(texts) == len(set(texts)) == (916 if real else 150)
    for tree, arguments in splits["train"]:
        assert "".join(tree.forms) == tree.text and tree.heads.count(-1) == 1
        assert all(0 <= word < len(tree.words) for verb in arguments for word in (verb, *arguments[verb]))


def test_kinds_have_exclusive_ends_and_no_test_text_is_trained_on(real):
    splits = load_kinds(real)
    assert not {s.text for s in splits["test"]} & {s.text for s in splits["train"] + splits["dev"]}
    kinds = {kind for sentence in splits["train"] for kind in sentence.spans}
    assert len(kinds) == 9 and "government" not in kinds
    names = {span.of(s.text) for s in splits["train"] for spans in s.spans.values() for span in spans}
    assert "" not in names and ("记者" if real else "店主") in names


def test_the_trials_and_the_study_each_replace_only_their_own_rows(tmp_path):
    def trial(value):
        return pd.DataFrame([{"experiment": "roles", "method": "chain", "seed": 0, "metric": "f1", "value": value}])

    study = SimpleNamespace(out_dir=tmp_path, measures={})
    save_trials(trial(0.1), tmp_path)
    assert means(save_results(study), "roles").f1["chain"] == 0.1
    save_trials(trial(0.2), tmp_path)
    assert list(read_results(tmp_path / "results.csv").value) == [0.2]
    assert not list(tmp_path.glob("*.kept-*"))
    study.out_dir = tmp_path / "copy"
    study.out_dir.mkdir()
    (study.out_dir / "results.csv").write_bytes((tmp_path / "results.csv").read_bytes())
    assert means(save_results(study), "roles").f1["chain"] == 0.2


def test_the_recorded_trials_have_three_seeds_and_say_what_the_notebooks_say():
    results = recorded_results()
    rows = results[results.experiment.isin(["roles", "kinds", "new kinds"]) & (results.metric == "f1")]
    assert set(rows.groupby(["experiment", "method"]).seed.nunique()) == {3}
    far, kinds, new = means(results, "roles").far_f1, means(results, "kinds").f1, means(results, "new kinds").f1
    assert far["gold"] > far["bilstm"] >= far["parsed"] > far["chain"] + 0.05
    assert kinds["projected"] > kinds["gcsa-sigmoid"] > 1.8 * kinds["no attention"]
    assert new["cosine"] > 2 * max(new["gcsa-sigmoid"], new["projected"])
