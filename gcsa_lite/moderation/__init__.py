"""The detector, the topic model, and the moderator's loop: train, review, suggest and evaluate."""

from typing import TYPE_CHECKING

from gcsa_lite.doors import front_door

if TYPE_CHECKING:
    from .comments import recorded_topic_results, sample_comments, topic_comments, topic_lexicon
    from .detector import Detector
    from .evaluation import evaluate
    from .learning import train
    from .reviewing import review
    from .suggestions import suggest
    from .two_views import text_vectors
if TYPE_CHECKING:  # only for benchmarks/
    from gcsa_lite.resources import fetch, sha256
    from gcsa_lite.training.datasets import Twins

    from .comments import RESULTS, TOPICS, as_comments
    from .evaluation import outcome
    from .reviewing import rows_to_label
    from .topic_training import learn_topic

__all__, __getattr__, __dir__ = front_door(__name__)
