"""Plain names of groups of people, such as 河南人 and 女生. Abuse often stands beside them, but they are none."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.text.spans import Span
from gcsa_lite.text.words import bundled_words, fold, word_classes

_ENDINGS = "(?:人民?|人士|族|裔|籍|[男女][人生性孩]?|姑娘|教?徒|患?者|群体|同胞|们){1,3}"
_ENDING, _AFTER_A_NAME = re.compile(f"(?={_ENDINGS}$)"), re.compile(f"[省市县]?(?:{_ENDINGS})?")
_MOST_WORDS = 3  # into which jieba cuts a name


@cache
def _places() -> set[str]:
    """jieba knows some cities only with their ending, as in 信阳市."""
    tagged = [word for word, word_class in word_classes().items() if word_class == "ns"]
    forms = {*tagged, *(word.removesuffix("市") for word in tagged), *bundled_words("region_names")}
    return {form for form in forms if len(form) > 1}


def is_place(form: str) -> bool:
    return form in _places()


def is_region(form: str) -> bool:
    return form.rstrip("省市") in bundled_words("region_names")


def is_group_name(form: str) -> bool:
    """A listed name, or such a name or a place with an ending, as in 女生们 and 驻马店人. The `form` is folded."""
    names = bundled_words("group_names")
    stems = (form[: ending.start()] for ending in _ENDING.finditer(form))
    return form in names or any(stem in names or is_place(stem) for stem in stems)


def group_names(text: str, words: Sequence[Span]) -> Iterator[Span]:
    """Each ends where one of the `words` ends, so 中国人民银行 holds none. jieba may cut one badly, as in 是非|裔."""
    folded = fold(text)
    for number, first in enumerate(words):
        runs = [Span(first.start, last.end) for last in words[number : number + _MOST_WORDS]]
        runs += [Span(start, run.end) for run in runs[1:2] for start in range(first.start + 1, first.end)]
        yield from (run for run in runs if is_group_name(run.of(folded)))


@cache
def _every_name() -> Matcher:
    return Matcher(sorted({*bundled_words("group_names"), *_places()}))


def names_in(texts: Sequence[str], listed: Collection[str]) -> list[list[Span]]:
    """Of groups and of places, less the `listed` ones, which are folded. This cuts no words, so it finds a few more."""
    names: list[list[Span]] = []
    for text, matches in zip(texts, _every_name().find_in(texts, longest_only=True), strict=True):
        folded = fold(text) if matches else ""
        endings = [_AFTER_A_NAME.match(folded, match.end) for match in matches]
        spans = [Span(match.start, ending.end()) for match, ending in zip(matches, endings, strict=True) if ending]
        names.append([span for span in spans if span.of(folded) not in listed])
    return names
