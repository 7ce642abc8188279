"""From a text to its spans: vectors, graphs, layers, networks and the model folder. Notebooks 04 to 06 teach it."""

import lazy_loader

_NAMES = {
    "encoder": ["Encoder", "choose_device", "read_glove"],
    "features": ["collate", "edges", "relation_labels"],
    "layers": ["LexiconAttention", "RelationGCN"],
    "networks": ["variant"],
    "pipeline": ["save_model"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_NAMES)
