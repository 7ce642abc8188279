"""From characters to words: folding, cutting a text, the paper's preprocessing, and the lexicon."""

import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from gcsa_lite.errors import MAX_ENTRIES, MAX_ENTRY_CHARACTERS, GcsaError, check_text
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.spans import Span, characters

_LINE = re.compile(r"\S[^\r\n]*")
_SENTENCE = re.compile(r"\S[^。！？!?\r\n]*[。！？!?]*[”’」』）]*")
_CLUTTER = re.compile(
    r"""
      (?:https?://|www\.)[a-z0-9\-._~:/?\#@&=+%]+   # a URL
    | (?<![a-z0-9])@[\w-]{1,30}                     # a user name, but not an e-mail address
    | \[[\u4e00-\u9fff]{1,4}\]                      # an emoticon as Weibo writes it
    | [:;]-?[dp](?![a-z])                           # a smiley that ends in a letter
    """,
    re.VERBOSE,
)
Lexicon = dict[str, str | None]
Entries = Iterable[str] | Mapping[str, str | None] | Mapping[str, Iterable[str]]


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


@cache
def fold_character(character: str) -> str:
    folded = character
    for step in (partial(unicodedata.normalize, "NFKC"), str.lower, str.casefold, _simplifier().convert):
        if len(result := step(folded)) == 1:
            folded = result
    # A few simplified characters are traditional forms of others, as in 薴, 苧 and 苎.
    return folded if folded == character else fold_character(folded)


def fold(text: str) -> str:
    """`ＤＩＹ電腦` becomes `diy电脑`. One character always gives one, so offsets hold."""
    return "".join(map(fold_character, text))


@cache
def _jieba() -> Any:
    with warnings.catch_warnings():
        # jieba's source has old escape sequences and imports pkg_resources.
        warnings.simplefilter("ignore")
        import jieba
    # Our own tokenizer, so that words which other code adds to jieba do not change a model's input.
    tokenizer = jieba.Tokenizer()
    # jieba would keep its dictionary in a cache, which has no checksum and loads no faster than the source.
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


def lines(text: str) -> list[Span]:
    """The lines that are not blank."""
    return [Span(*found.span()) for found in _LINE.finditer(text)]


def sentences(text: str) -> list[Span]:
    return [Span(*found.span()) for found in _SENTENCE.finditer(text)]


def segment(text: str) -> list[Span]:
    """jieba's words, less white space. The text is folded first, as jieba's dictionary is simplified Chinese."""
    return [Span(start, end) for word, start, end in _jieba().tokenize(fold(text)) if word.strip()]


def word_count(word: str) -> int:
    """0 if jieba's dictionary lacks it. When jieba cuts out such a word, that is only its guess."""
    return _jieba().FREQ.get(fold(word), 0)


def word_counts() -> dict[str, int]:
    """jieba's dictionary: how often each word was seen."""
    return {word: count for word, count in _jieba().FREQ.items() if count}


@cache
def word_classes() -> dict[str, str]:
    """The tag of each word in jieba's dictionary, such as `a` for an adjective and `ns` for a place."""
    with _jieba().get_dict_file() as file:
        return {word: tag for word, _, tag in (line.decode().split() for line in file)}


@dataclass(frozen=True)
class CleanWord(Span):
    """`form` is the word after folding and stemming."""

    form: str


@cache
def bundled_words(name: str) -> frozenset[str]:
    """One of the kit's own lists. A line that starts with # is a comment."""
    text = (BUNDLED_DATA / f"{name}.txt").read_text(encoding="utf-8")
    return frozenset(re.sub("(?m)^# .*", "", text).split())


def stop_words() -> frozenset[str]:
    return bundled_words("stop_words")


def survivors(text: str, words: Sequence[Span], stop_words: Collection[str]) -> list[bool]:
    """Which words are kept: all but URLs, user names, emoticons, symbols and stop words."""
    folded = fold(text)
    clutter = characters(Span(*found.span()) for found in _CLUTTER.finditer(folded))
    return [
        word.start not in clutter and any(map(str.isalnum, word.of(folded))) and word.of(folded) not in stop_words
        for word in words
    ]


def preprocess(text: str) -> list[CleanWord]:
    """The words that the paper keeps, each with its place in the original text."""
    import snowballstemmer

    words, stemmer = segment(text), snowballstemmer.stemmer("english")
    return [
        CleanWord(word.start, word.end, stemmer.stemWord(fold(word.of(text))))
        for word, kept in zip(words, survivors(text, words, stop_words()), strict=True)
        if kept
    ]


def make_lexicon(entries: Entries) -> Lexicon:
    """Map each entry to its category, from a list of entries, such a mapping, or one of categories to lists."""
    if not (lexicon := tidy_entries(entries)):
        raise GcsaError("the lexicon is empty")
    return lexicon


def with_entries(lexicon: Lexicon, added: Lexicon) -> Lexicon:
    """An entry that is in both keeps its category, unless it is given a new one."""
    return lexicon | {entry: category or lexicon.get(entry) for entry, category in added.items()}


def tidy_entries(entries: Entries) -> Lexicon:
    """Checks each entry, makes its white space one space, and drops it if that is all."""
    lexicon: Lexicon = {}
    for entry, category in _pairs(entries):
        if not isinstance(entry, str):
            raise GcsaError(f"an entry must be a string, not {entry!r}")
        check_text(entry, f"the entry {entry[:20]!r}", MAX_ENTRY_CHARACTERS)
        if words := entry.split():
            lexicon.setdefault(" ".join(words), category)
        if len(lexicon) > MAX_ENTRIES:
            raise GcsaError(f"the lexicon has more than the limit of {MAX_ENTRIES:,} entries")
    return lexicon


def _pairs(entries: Entries) -> Iterator[tuple[Any, Any]]:
    if isinstance(entries, str | bytes | Path):
        raise GcsaError("give a list of entries, not one string or path; gcsa_lite.files.read_lexicon reads a file")
    if hasattr(entries, "columns") or not isinstance(entries, Iterable):
        raise GcsaError(f"give a list of entries, such as one column of a table, not a {type(entries).__name__}")
    if not isinstance(entries, Mapping):
        yield from ((entry, None) for entry in entries)
        return
    for key, value in entries.items():
        if value is None or isinstance(value, str) or not isinstance(value, Iterable):
            yield key, value
        else:
            yield from ((entry, key) for entry in value)
