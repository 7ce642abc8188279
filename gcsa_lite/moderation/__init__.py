"""The detector, and the moderator's loop: train, review, suggest and evaluate."""

import lazy_loader

_NAMES = {
    "comments": ["recorded_topic_results", "sample_comments", "topic_comments", "topic_lexicon"],
    "detector": ["Detector"],
    "evaluation": ["evaluate"],
    "learning": ["train"],
    "reviewing": ["review"],
    "suggestions": ["suggest"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_NAMES)
