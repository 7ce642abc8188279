"""Step 4: decoding turns the words' scores into spans, and names each span's entry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gcsa_lite.text.parsing import Parse
from gcsa_lite.text.spans import Detection, Guess, Match, Span, characters, covered_by, merge_words, outside
from gcsa_lite.text.words import Lexicon, word_count


@dataclass(frozen=True)
class ScoredSpan(Span):
    """`words` holds the numbers of its words, and `score` is the highest of their scores."""

    words: range
    score: float


def decode(
    parse: Parse,
    scores: Sequence[float],
    threshold: float | None,
    allowed: Sequence[Span] = (),
    required: Sequence[Span] = (),
) -> list[ScoredSpan]:
    """Dev, test and `detect` all come through here.

    The user overrules the network: nothing inside `allowed` is flagged, and the rest of `required` always is.
    """
    scores, flags, cut = list(scores), _flags(scores, parse.sentence_of, threshold), list(parse.words)
    if not (required or any(flags)):
        return []
    if allowed or required:
        is_allowed, required_places = covered_by(allowed), characters(outside(required, allowed))
        for number, word in enumerate(parse.words):
            if places := required_places & characters([word]):
                if not flags[number]:  # jieba may have joined an entry to its neighbour
                    cut[number] = Span(min(places), max(places) + 1)
                flags[number], scores[number] = True, 1.0
            elif is_allowed(word.start, word.end):
                flags[number] = False

    starts, ends = [word.start for word in cut], [word.end for word in cut]
    spans = []
    for span in merge_words(parse.text, cut, flags):
        words = range(starts.index(span.start), ends.index(span.end) + 1)
        spans.append(ScoredSpan(span.start, span.end, words, max(scores[word] for word in words)))
    return spans


def _flags(scores: Sequence[float], sentence_of: Sequence[int], threshold: float | None) -> list[bool]:
    """The words that reach the threshold. With no threshold, the paper's argmax: each sentence's best word."""
    if threshold is not None:
        return [score >= threshold for score in scores]
    best: dict[int, int] = {}
    for word, sentence in enumerate(sentence_of):
        if sentence not in best or scores[word] > scores[best[sentence]]:
            best[sentence] = word
    # A sentence with no candidate has only zeros.
    return [best[sentence] == word and scores[word] > 0 for word, sentence in enumerate(sentence_of)]


def cutting_no_word(matches: Sequence[Match], parse: Parse) -> list[Match]:
    """Less any match that cuts a word of the dictionary, as 马的 does in 皇马的."""
    real_words = [word for word in parse.words if word_count(word.of(parse.text))] if matches else []
    inside = {place for word in real_words for place in range(word.start + 1, word.end)}
    return [match for match in matches if not {match.start, match.end} & inside]


def detection(
    span: ScoredSpan, text: str, matches: Sequence[Match], lexicon: Lexicon, most_similar: Callable[[ScoredSpan], str]
) -> Detection:
    """A span that holds none of the `matches` is a guess, and gets the entry that is `most_similar` to it."""
    inside = [match for match in matches if span.start <= match.start and match.end <= span.end]
    nearest = max(inside, key=len).entry if inside else most_similar(span)
    return (Detection if inside else Guess)(span.start, span.end, span.of(text), span.score, lexicon[nearest], nearest)
