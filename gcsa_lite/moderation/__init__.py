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
    from .topic_training import text_vectors
if TYPE_CHECKING:  # only for benchmarks/
    from .comments import RESULTS, TOPICS
    from .evaluation import outcome
    from .recipes import LAYERS, train_pupil
    from .suggestions import new_entries
    from .topic_training import VOTES, Lesson, learn_topic

__all__, __getattr__, __dir__ = front_door(__name__)
