"""The front door: one class for lookup and for a trained model."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from gcsa_lite.errors import GcsaError
from gcsa_lite.lookup.lexicon import Entries, make_lexicon
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.progress import progress
from gcsa_lite.text.reading import check_characters
from gcsa_lite.text.spans import Detection, Span

# From texts, and the allowed spans of each, to the detections in each.
_Search = Callable[[Sequence[str], Sequence[Sequence[Span]]], list[list[Detection]]]

# Token vectors take 3 kB each, so only this many texts are encoded at a time.
_CHUNK = 128


class Detector:
    """Finds sensitive spans. Make one with `Detector.from_lexicon` or `Detector.load`."""

    def __init__(self, search: _Search, allow: Iterable[str] = ()) -> None:
        if isinstance(allow, str):
            raise GcsaError("give a list of allowed phrases, not one string")
        self._search = search
        self._allow = Matcher(phrases) if (phrases := [phrase.strip() for phrase in allow]) else None

    @classmethod
    def from_lexicon(cls, entries: Entries, allow: Iterable[str] = ()) -> "Detector":
        """Look up a list of entries, or a mapping of entries to categories.

        A match that lies wholly inside a phrase of `allow` is dropped.
        """
        lexicon = make_lexicon(entries)
        matcher = Matcher(lexicon)

        def search(texts: Sequence[str], allowed: Sequence[Sequence[Span]]) -> list[list[Detection]]:
            return [
                [Detection(m.start, m.end, m.of(text), 1.0, lexicon[m.entry], m.entry) for m in matcher.find(text, own)]
                for text, own in zip(texts, allowed, strict=True)
            ]

        return cls(search, allow)

    @classmethod
    def load(
        cls,
        folder: str | Path,
        *,
        lexicon: Entries | None = None,
        allow: Iterable[str] = (),
        parser: str = "auto",
        device: str = "auto",
    ) -> "Detector":
        """Open a model folder. `lexicon` replaces the one saved in it."""
        if not Path(folder).is_dir():
            raise GcsaError(f"there is no model folder at {folder}")
        # Imported here so that lookup never waits for torch.
        from gcsa_lite.model.saving import load_model

        tagger = load_model(Path(folder), None if lexicon is None else make_lexicon(lexicon), parser, device)
        return cls(tagger.detect, allow)

    def detect(self, texts: Iterable[str]) -> list[list[Detection]]:
        """For each text, its flagged spans from left to right."""
        if isinstance(texts, str):
            raise GcsaError("give a list of texts, not one string: detect([text])")
        texts = list(texts)
        for number, text in enumerate(texts):
            if not isinstance(text, str):
                raise GcsaError(f"text {number} is {text!r}, not a string")
            check_characters(text, f"text {number}")
        detections = []
        for start in progress(range(0, len(texts), _CHUNK), "detecting"):
            chunk = texts[start : start + _CHUNK]
            detections += self._search(chunk, [self._allow.find_all(text) if self._allow else [] for text in chunk])
        return detections
