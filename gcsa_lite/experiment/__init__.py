"""Data sets, training, metrics and comparisons."""
