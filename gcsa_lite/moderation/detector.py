"""`Detector`: one class for lookup and for a trained model."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from numbers import Real
from pathlib import Path
from typing import Any

from gcsa_lite.errors import GcsaError, check_text, explained
from gcsa_lite.lookup.matcher import Matcher, Place
from gcsa_lite.lookup.sounds import PinyinMatcher
from gcsa_lite.progress import batches_of
from gcsa_lite.text.spans import Detection, Found, Judgement, Span, covered_by
from gcsa_lite.text.words import Entries, Lexicon, make_lexicon, tidy_entries, with_entries

# Enough to spread the cost of each call to NumPy, while its arrays take only a few megabytes.
_BATCH_CHARACTERS = 1 << 18


class Detector:
    """Finds sensitive spans. Make one with `Detector.from_lexicon` or `Detector.load`. It can be pickled."""

    def __init__(self, search: Any, allow: Iterable[str] = ()) -> None:
        if isinstance(allow, str | Path):
            raise GcsaError("give a list of allowed phrases, not one string or path")
        self.search = search
        self._allow = Matcher(tidy_entries(allow))

    @classmethod
    def from_lexicon(cls, entries: Entries, allow: Iterable[str] = (), *, pinyin: bool = False) -> "Detector":
        """Look up a list of entries, a mapping of entries to categories, or one of categories to lists.

        A match that lies wholly inside a phrase of `allow` is dropped. With `pinyin`, an entry is also found
        where it is written in pinyin or in characters that sound the same.
        """
        return cls(Lookup(make_lexicon(entries), pinyin), allow)

    @classmethod
    def load(
        cls,
        folder: str | Path,
        *,
        lexicon: Entries | None = None,
        allow: Iterable[str] = (),
        parser: str = "auto",
        device: str = "auto",
        add_lexicon: Entries = (),
        threshold: float | None = None,
    ) -> "Detector":
        """Open a model folder. `lexicon` and `threshold` replace the saved ones, and `add_lexicon` adds entries."""
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise GcsaError(f"the threshold must be from 0 to 1, not {threshold!r}")
        if not Path(folder).is_dir():
            raise GcsaError(f"there is no model folder at {folder}")

        entries = None if lexicon is None else make_lexicon(lexicon)
        options = {"threshold": threshold, "parser": parser, "device": device}
        return cls(PortableModel(Path(folder), entries, tidy_entries(add_lexicon), **options), allow)

    def detect(self, texts: Iterable[str]) -> list[list[Detection]]:
        """For each text, its flagged spans from left to right."""
        return [spans for batch in self._batches(texts) for spans in self.search.detect(*batch)]

    def judge(self, texts: Iterable[str]) -> list[Judgement]:
        """For each text, its `spans`, and a `score` that it has even if nothing in it is flagged."""
        return [judgement for batch in self._batches(texts) for judgement in self.search.judge(*batch)]

    def _batches(self, texts: Iterable[str]) -> Iterator[tuple[list[str], Found]]:
        for batch in batches_of(_checked(texts), len, _BATCH_CHARACTERS):
            yield batch, self._allow.find_in(batch, longest_only=True)


def _checked(texts: Iterable[str]) -> Iterator[str]:
    if isinstance(texts, str):
        raise GcsaError("give a list of texts, not one string: detect([text])")
    if isinstance(texts, Mapping | bytes | Path) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise GcsaError(f'give a list of texts, such as table["text"], not a {type(texts).__name__}')
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise GcsaError(f"text {number} is {text!r}, not a string")
        check_text(text, f"text {number}")
        yield text


class Lookup:
    """From matches to the spans that are reported. `allowed` has each text's spans in which nothing is flagged."""

    threshold, trained_on = None, ""

    def __init__(self, lexicon: Lexicon, pinyin: bool) -> None:
        self.lexicon, self._spelling = lexicon, Matcher(lexicon)
        self._pinyin = PinyinMatcher(lexicon) if pinyin else None
        self.description = f"lookup of {len(lexicon):,} entries{', and of their pinyin' * pinyin}"

    def __reduce__(self) -> tuple[type, tuple[Lexicon, bool]]:
        return Lookup, (self.lexicon, self._pinyin is not None)

    def detect(self, texts: Sequence[str], allowed: Found) -> list[list[Detection]]:
        """The leftmost-longest matches among those that no allowed span contains."""
        found = zip(texts, self._spelling.places_in(texts, longest_only=True), allowed, strict=True)
        return [self._detections(text, self._revised(text, places, covers)) for text, places, covers in found]

    def judge(self, texts: Sequence[str], allowed: Found) -> list[Judgement]:
        return [Judgement(spans, float(bool(spans))) for spans in self.detect(texts, allowed)]

    def _revised(self, text: str, places: Iterable[Place], covers: Sequence[Span]) -> Iterable[Place]:
        if not self._pinyin and not covers:
            return places
        # Those by sound come second, so that an entry which is spelt right wins a tie.
        by_sound = self._pinyin.find_longest(text) if self._pinyin else ()
        in_order = heapq.merge(places, by_sound, key=lambda place: (place[0], -place[1]))
        is_covered = covered_by(covers)
        return (place for place in in_order if not is_covered(place[0], place[1]))

    def _detections(self, text: str, places: Iterable[Place]) -> list[Detection]:
        detections, done = [], 0
        for start, end, entry in places:
            if start >= done:
                # A frozen dataclass's own __init__ is so slow that it would take a third of lookup's time.
                fields = (detection := object.__new__(Detection)).__dict__
                fields["start"], fields["end"], fields["text"] = start, end, text[start:end]
                fields["score"], fields["category"], fields["nearest"] = 1.0, self.lexicon[entry], entry
                detections.append(detection)
                done = end
        return detections


class PortableModel:
    """A pickle holds the folder's path and hash, and the lexicon. The weights would make every task heavy."""

    def __init__(self, folder: Path, lexicon: Lexicon | None, added: Lexicon, **options: Any) -> None:
        saved, folder = _saved(folder), folder.resolve()
        self.lexicon, self.trained_on = with_entries(lexicon or saved.lexicon(), added), saved.config.data
        self.guesses_by_likeness = hasattr(saved.config, "kinds")
        self.scores_whole_texts = hasattr(saved.config, "ngrams")
        self._model: Any = _opened(saved, self.lexicon, **options)
        self._reopen = partial(_reopen, folder, saved.hash, tuple(self.lexicon.items()), **options)
        self.threshold, entries = self._model.threshold, f"{len(self.lexicon):,} entries"
        rule = "each sentence's best word" if self.threshold is None else f"a threshold of {self.threshold:g}"
        self.description = f"the model in {folder.name}, trained on {self.trained_on}, with {entries} and {rule}"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None}

    def judge(self, texts: Sequence[str], allowed: Found) -> list[Judgement]:
        # Not while unpickling, where an error would hang a pool of workers.
        self._model = self._model or self._reopen()
        return self._model.judge(texts, allowed)

    def detect(self, texts: Sequence[str], allowed: Found) -> list[list[Detection]]:
        return [judgement.spans for judgement in self.judge(texts, allowed)]


def _saved(folder: Path) -> Any:
    """The imports wait until here, so that lookup never loads pydantic, nor a topic model torch."""
    from gcsa_lite.model.folder import SavedModel, read_keys

    if read_keys(folder)["format_version"] not in (1, 2):
        return SavedModel(folder)
    from gcsa_lite.model.earlier_formats import EarlierModel

    return EarlierModel(folder)


def _opened(saved: Any, lexicon: Lexicon, threshold: float | None, parser: str, device: str) -> Any:
    from gcsa_lite.model.folder import FEW_SHOT, N_GRAMS
    from gcsa_lite.model.topic_model import TopicModel, checked_weights

    if saved.config.format_version in (1, 2):
        model = saved.open(lexicon, parser, device)
    elif saved.config.method == N_GRAMS:
        model = TopicModel(saved.config, checked_weights(saved), lexicon)
    elif saved.config.method == FEW_SHOT:
        from gcsa_lite.model.guessing import open_few_shot

        model = open_few_shot(saved, lexicon, device)
    else:
        from gcsa_lite.model.pipeline import open_model

        model = open_model(saved, lexicon, parser, device)
    model.threshold = model.threshold if threshold is None else threshold
    return model


@lru_cache(maxsize=1)  # a worker is sent the detector again with each task
def _reopen(folder: Path, hash_then: str, entries: tuple, **options: Any) -> Any:
    with explained(f"a pickled detector needs its model folder, unchanged, at {folder}", GcsaError):
        if (saved := _saved(folder)).hash != hash_then:
            raise GcsaError("it has changed")
    return _opened(saved, dict(entries), **options)
