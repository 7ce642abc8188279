"""Data sets, the training loop and metrics. Notebooks 07 and 10 teach them."""

from typing import TYPE_CHECKING

from gcsa_lite.doors import front_door

if TYPE_CHECKING:
    from .datasets import PAPER_SENTENCE, get_profile, load_dataset
    from .metrics import score
    from .models import prepare_examples, train_model
    from .settings import Hardware, PeakMemory, Settings
if TYPE_CHECKING:  # only for benchmarks/
    from .loop import Epoch, Learner, fit, shuffled_batches
    from .metrics import text_f1

__all__, __getattr__, __dir__ = front_door(__name__)
