"""Cutting a text into sentences and words."""

import logging
import re
import warnings
from functools import cache
from typing import Any

from gcsa_lite.resources import cache_dir
from gcsa_lite.text.folding import fold
from gcsa_lite.text.spans import Span

_SENTENCE = re.compile(r"\S[^。！？!?\r\n]*[。！？!?]*[”’」』）]*")


@cache
def _jieba() -> Any:
    with warnings.catch_warnings():
        # jieba's source has old escape sequences and imports pkg_resources.
        warnings.simplefilter("ignore")
        import jieba
    jieba.setLogLevel(logging.WARNING)
    # Our own tokenizer, so that words which other code adds to jieba do not change a model's input.
    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = str(cache_dir())
    return tokenizer


def sentences(text: str) -> list[Span]:
    return [Span(*found.span()) for found in _SENTENCE.finditer(text)]


def segment(text: str) -> list[Span]:
    """jieba's words, less white space. The text is folded first, as jieba's dictionary is simplified Chinese."""
    return [Span(start, end) for word, start, end in _jieba().tokenize(fold(text)) if word.strip()]
