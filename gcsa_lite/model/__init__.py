"""From a text to its spans: vectors, graphs, layers, networks and the model folder. Notebooks 05 to 07 teach it."""

import lazy_loader

_NAMES = {
    "encoder": ["Encoder", "choose_device", "read_glove"],
    "features": ["collate", "edges", "relation_labels"],
    "few_shot": ["ChainLayer", "attention", "load_network", "mean_key_cosines", "read_words", "similarities"],
    "kinds": ["learn_keys", "left_out_logits", "read_pile"],
    "layers": ["LexiconAttention", "RelationGCN"],
    "networks": ["variant"],
    "pipeline": ["save_model"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_NAMES)
