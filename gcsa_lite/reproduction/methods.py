"""The methods that every comparison runs."""

from collections.abc import Iterable, Sequence

from gcsa_lite.detector import Detector
from gcsa_lite.experiment.loop import Epoch, best_epoch
from gcsa_lite.lookup.dfa import DFA
from gcsa_lite.reproduction.tallies import Found, Tally, single
from gcsa_lite.text.spans import leftmost_longest

LOOKUPS = ("dfa", "lookup")
NEURAL = ("linear", "fss-gcn", "tpc-gcn", "gcsa-paper", "gcsa")


def look_up(method: str, entries: Iterable[str], texts: Sequence[str]) -> Found:
    """`dfa` is the paper's exact lookup, in lower case. `lookup` is ours, with folding."""
    if method == "lookup":
        return Detector.from_lexicon(entries).detect(texts)
    dfa = DFA.from_entries(map(_lower, entries))
    return [leftmost_longest(dfa.find_all(_lower(text))) for text in texts]


def _lower(text: str) -> str:
    # İ becomes two characters, which would shift the offsets.
    return "".join(character.lower()[0] for character in text)


def training_tallies(history: list[Epoch]) -> dict[str, Tally]:
    return {"epochs": single(len(history)), "best_epoch": single(best_epoch(history).number)}
