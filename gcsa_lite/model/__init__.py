"""The neural detector: encoder, graphs, layers, and the model folder."""
