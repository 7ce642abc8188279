import pytest
import torch

from gcsa_lite import Detector
from gcsa_lite.model.networks import METHODS
from gcsa_lite.model.pipeline import save_model
from gcsa_lite.training.models import train_model
from gcsa_lite.training.settings import Settings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("method", METHODS)
def test_a_model_trained_in_mixed_precision_scores_alike_on_gpu_and_cpu(method, sample, tiny_encoder, tmp_path):
    settings = Settings(method=method, tuned_layers=2, epochs=3, encoder=tiny_encoder, parser="bundled", device="cuda")
    save_model(train_model(sample, settings)[0], tmp_path)
    texts = [document.text for document in sample.dev]
    gpu, cpu = (
        [max((span.score for span in spans), default=0) for spans in Detector.load(tmp_path, device=d).detect(texts)]
        for d in ("cuda", "cpu")
    )
    assert any(cpu) and gpu == pytest.approx(cpu, abs=1e-3)
