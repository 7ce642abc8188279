"""Find sensitive words in Chinese text, by lookup or with a graph convolutional model."""

import sys
from typing import TYPE_CHECKING

from gcsa_lite.doors import OldPathFinder, front_door

if TYPE_CHECKING:
    from .errors import GcsaError
    from .moderation import Detector, evaluate, review, suggest, train
if TYPE_CHECKING:  # only for benchmarks/
    from .progress import MemoryWatcher
    from .resources import DEFAULT_ENCODER, fetch

__all__, __getattr__, __dir__ = front_door(__name__)
__version__ = "0.1.0"

sys.meta_path.append(OldPathFinder())
