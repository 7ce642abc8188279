"""From a text to its spans: vectors, graphs, layers, networks and the model folder. Notebooks 04 to 06 teach it."""

from typing import TYPE_CHECKING

from gcsa_lite.doors import front_door

if TYPE_CHECKING:
    from .encoder import Encoder, read_glove
    from .graph import collate, edges, relation_labels
    from .layers import LexiconAttention, RelationGCN
    from .networks import variant
    from .pretrained import choose_device
    from .saving import save_model
if TYPE_CHECKING:  # only for benchmarks/
    from .features import HIT_FEATURES
    from .graph import TextGraph
    from .networks import METHODS, FineTuned, UpperLayers

__all__, __getattr__, __dir__ = front_door(__name__)
