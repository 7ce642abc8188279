import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch_geometric.data import Batch

from gcsa_lite.model.features import collate
from gcsa_lite.training.models import prepare_examples, train_model
from gcsa_lite.training.settings import Hardware, Settings

# What a machine with only torch, PyG, transformers and accelerate would lack.
ABSENT = "ahocorasick_rs conllu IPython jieba matplotlib opencc pandas platformdirs pypinyin snowballstemmer spacy"


@pytest.mark.parametrize("tuned_layers", [0, 1, 3])
def test_our_batch_equals_pygs(sample, tiny_encoder, tuned_layers):
    settings = Settings(tuned_layers=tuned_layers, encoder=tiny_encoder, device="cpu")
    graphs = prepare_examples(replace(sample, train=sample.train[::20], dev=[]), settings).train
    ours = collate(graphs)
    torch.testing.assert_close(ours.to_dict(), Batch.from_data_list(graphs).to_dict())
    assert ours.num_graphs == len(graphs)
    torch.testing.assert_close([graph.to_dict() for graph in ours.to_data_list()], [g.to_dict() for g in graphs])


def test_a_worker_changes_no_result(sample, tiny_encoder):
    small, settings = replace(sample, train=sample.train[::8]), Settings(epochs=1, encoder=tiny_encoder, device="cpu")
    alone, helped = (train_model(small, replace(settings, hardware=Hardware(workers=n)))[1] for n in (0, 1))
    assert alone == helped


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forked")
def test_a_worker_is_forked_whatever_pythons_default_is():
    loader = Hardware(workers=1).loader([], [], torch.device("cpu"))
    assert loader.multiprocessing_context.get_start_method() == "fork"


def test_a_checkpoint_holds_the_scaler_and_a_resumed_run_goes_on_with_it(sample, tiny_encoder, tmp_path):
    small = replace(sample, train=sample.train[::8])
    settings = Settings(epochs=2, encoder=tiny_encoder, device="cpu", hardware=Hardware(precision="fp16"))

    def interrupt(epoch):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_model(small, settings, tmp_path, interrupt)
    [path] = tmp_path.rglob("*.pt")
    checkpoint = torch.load(path)
    checkpoint["learner"]["scaler"]["scale"] = 12.0
    torch.save(checkpoint, path)
    train_model(small, settings, tmp_path)
    assert torch.load(path)["learner"]["scaler"]["scale"] == 12.0


def test_the_gpu_check_runs_with_none_of_the_libraries_for_text():
    program = f"import sys; sys.modules |= dict.fromkeys({ABSENT.split()}); from benchmarks import gpu; gpu.main()"
    command = [sys.executable, "-c", program, "--device", "cpu", "--small"]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, encoding="utf-8")
    assert result.returncode == 0 and result.stdout.count("ok ") == 8, result.stdout + result.stderr
