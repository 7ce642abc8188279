"""Find sensitive words in Chinese text, by lookup or with a graph convolutional model."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from .errors import GcsaError
    from .moderation.detector import Detector
    from .moderation.evaluation import evaluate
    from .moderation.learning import train
    from .moderation.reviewing import review
    from .moderation.suggestions import suggest

# Here and in the folders, a name is imported at its first use, so that nobody waits for torch in vain.
_NAMES = {"errors": ["GcsaError"], "moderation": ["Detector", "evaluate", "review", "suggest", "train"]}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_NAMES)
__version__ = "0.1.0"
