"""Data sets, the training loop and metrics. Notebooks 08 and 11 teach them."""

import lazy_loader

_NAMES = {
    "datasets": ["PAPER_SENTENCE", "get_profile", "load_dataset"],
    "metrics": ["score"],
    "models": ["prepare_examples", "train_model"],
    "settings": ["Hardware", "PeakMemory", "Settings"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_NAMES)
