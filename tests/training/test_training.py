import logging
import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from gcsa_lite import Detector
from gcsa_lite.model.networks import variant
from gcsa_lite.moderation.recipes import train_detector
from gcsa_lite.text.parsing import SAMPLE_TREES
from gcsa_lite.training.loop import Epoch, has_stalled
from gcsa_lite.training.metrics import score
from gcsa_lite.training.models import train_model
from gcsa_lite.training.settings import PATIENCE, Settings


def test_training_stops_once_dev_has_stopped_improving():
    def stalled(*scores):
        return has_stalled([Epoch(number, 0, f1, 0.5) for number, f1 in enumerate(scores, start=1)])

    assert stalled(0.1, 0.5, *[0.5] * PATIENCE)
    assert not stalled(0.1, 0.5, *[0.4] * (PATIENCE - 1))
    assert not stalled(0.5, *[0.4] * (PATIENCE - 1), 0.6)
    assert not stalled(*[0] * 10)


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(sample, tiny_encoder, tmp_path, monkeypatch, caplog):
    small, settings = replace(sample, train=sample.train[::4]), Settings(epochs=3, encoder=tiny_encoder, device="cpu")
    unbroken, history = train_model(small, settings)

    def interrupt_the_third_epoch(record):
        if record.getMessage().startswith("epoch 3"):
            raise KeyboardInterrupt
        return True

    caplog.set_level(logging.INFO)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(logging.getLogger("gcsa_lite"), "filters", [interrupt_the_third_epoch])
        train_model(small, settings, tmp_path)
    caplog.clear()
    resumed, resumed_history = train_model(small, settings, tmp_path)
    assert "resuming after epoch 2" in caplog.text and "epoch 1:" not in caplog.text
    assert [epoch.loss for epoch in resumed_history] == pytest.approx([epoch.loss for epoch in history], rel=1e-4)
    torch.testing.assert_close(resumed.networks.state_dict(), unbroken.networks.state_dict(), atol=1e-4, rtol=0)

    train_model(small, replace(settings, seed=1), tmp_path)
    assert "epoch 1:" in caplog.text, "another seed must not take this one's checkpoint"


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_two_processes_under_accelerate_launch_train_one_model(sample, tiny_encoder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = f"accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port} -m gcsa_lite"
    options = ["--data", "sample", "--device", "cpu", "--epochs", "2", "--encoder", tiny_encoder, "--out", tmp_path]
    result = subprocess.run(
        [sys.executable, "-m", *launch.split(), "train", *options],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"},
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    assert "2 processes" in result.stderr and result.stderr.count("Saved the model") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.json", "lexicon.tsv", "weights.safetensors"]
    assert all(weight.isfinite().all() for weight in load_file(tmp_path / "weights.safetensors").values())
    found = Detector.load(tmp_path, device="cpu").detect([document.text for document in sample.dev])
    assert score(sample.dev, found)["f1"] > 0.4


def test_a_checkpoint_is_not_resumed_once_its_file_of_trees_is_edited(sample, tiny_encoder, tmp_path):
    trees, small = tmp_path / "trees.conllu", replace(sample, train=sample.train[::8])
    settings = Settings(epochs=1, encoder=tiny_encoder, parser=str(trees), device="cpu")
    whole = SAMPLE_TREES.read_text(encoding="utf-8")
    for content, runs in ((whole, 1), (whole, 1), (whole.replace("\tnsubj\t", "\tdobj\t"), 2)):
        trees.write_text(content, encoding="utf-8")
        train_model(small, settings, tmp_path / "checkpoints")
        assert len(list((tmp_path / "checkpoints").iterdir())) == runs


def test_the_detector_can_be_trained_on_a_file_of_trees(sample, tiny_encoder):
    settings = Settings(epochs=1, encoder=tiny_encoder, parser=str(SAMPLE_TREES), device="cpu")
    model = train_detector(replace(sample, train=sample.train[::8]), settings)
    assert "nsubj" in model.features.config.relations


def test_the_same_seed_gives_the_very_same_weights_on_several_threads(sample, tiny_encoder):
    class LooksUp(torch.nn.Module):
        """PyTorch shares out only a large sum among its threads, such as the gradient of this table."""

        def __init__(self, size, relations):
            super().__init__()
            self.table, self.output = torch.nn.Parameter(torch.randn(2, 2048)), torch.nn.Linear(2048, 1)

        def forward(self, batch, entries):
            return self.output(self.table[(batch.x[:, 0] > 0).long()]).squeeze(1)

    small = replace(sample, train=sample.train[::4])
    settings, threads = (
        Settings(method=variant(LooksUp), epochs=1, encoder=tiny_encoder, device="cpu"),
        torch.get_num_threads(),
    )
    torch.set_num_threads(2)
    try:
        first, *others = (train_model(small, settings)[0].networks.state_dict() for _ in range(4))
    finally:
        torch.set_num_threads(threads)
    for other in others:
        torch.testing.assert_close(other, first, atol=0, rtol=0)
