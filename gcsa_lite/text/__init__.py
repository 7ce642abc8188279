"""Texts: spans, files, folding, cleaning, words and dependency trees."""
