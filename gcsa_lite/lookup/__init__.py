"""Finding the entries of a lexicon in a text. Nothing here imports torch."""
