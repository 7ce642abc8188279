import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gcsa_lite import Detector, GcsaError

ROOT = Path(__file__).parents[1]
TEXTS = ["别去赌场", "垃圾分类", "去duchang", "他是骗子"]


def test_lookup_is_the_same_after_pickling():
    detector = Detector.from_lexicon({"gambling": ["赌场"], "insult": ("垃圾",)}, allow=["垃圾分类"], pinyin=True)
    found = pickle.loads(pickle.dumps(detector)).detect(pd.Series(TEXTS))
    assert found == detector.detect(TEXTS) and [[span.category for span in spans] for spans in found] == [
        ["gambling"],
        [],
        ["gambling"],
        [],
    ]


def test_a_model_is_the_same_after_pickling_unless_its_folder_has_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "tests" / "stored" / "format-1")
    folder = shutil.copytree("model", tmp_path / "model")
    detector = Detector.load(folder, lexicon=["分类"], device="cpu")
    sent = pickle.dumps(detector)
    assert len(sent) < 10_000 and pickle.loads(sent).detect(TEXTS) == detector.detect(TEXTS)
    stale = pickle.dumps(Detector.load(folder, device="cpu"))
    shutil.copyfile("methods/linear/weights.safetensors", folder / "weights.safetensors")
    with pytest.raises(GcsaError, match="its model folder, unchanged"):
        pickle.loads(stale).detect(TEXTS)


def test_the_recipe_for_many_machines_runs_on_this_one(tmp_path):
    (tmp_path / "comments").mkdir()
    for number, text in enumerate(TEXTS):
        pd.DataFrame({"id": [number], "text": [text]}).to_csv(tmp_path / "comments" / f"{number}.csv", index=False)
    subprocess.run([sys.executable, ROOT / "docs" / "many_machines.py"], cwd=tmp_path, check=True, timeout=300)
    flagged = pd.concat(pd.read_json(path, lines=True) for path in (tmp_path / "flagged").iterdir())
    assert dict(zip(flagged.id, flagged.words, strict=True)) == {0: ["赌场"], 3: ["骗子"]}
