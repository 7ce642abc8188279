"""Texts for the project, and the sheet on which a student labels some of them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from gcsa_lite.files.reports import write_csv
from gcsa_lite.files.texts import read_texts
from gcsa_lite.moderation.comments import sms_messages
from gcsa_lite.resources import BUNDLED_DATA, fetch, sha256

_EXAMPLES = BUNDLED_DATA / "examples"
_TO_LABEL, _PILE, _LONGEST = 100, 2000, 120


def project_texts(source: str) -> tuple[list[str], list[str]]:
    """A pile, and 100 other texts to label. `source` is `reviews`, `sms`, `ours` for synthetic reviews, or a file."""
    if source == "ours":
        pile, others = (read_texts(_EXAMPLES / name) for name in ("reviews.txt", "labelled_reviews.csv"))
        return [document.text for document in pile], [document.text for document in others]
    if source == "sms":
        texts = sms_messages("retail", "network", "other-adverts", "other", "invoices")
    else:
        file, column = (fetch("waimai") / "reviews.csv", "review") if source == "reviews" else (Path(source), None)
        texts = [document.text.strip() for document in read_texts(file, column)]
    # A hash gives the same random order every time.
    chosen = sorted({text for text in texts if 4 <= len(text) <= _LONGEST}, key=sha256)
    return chosen[_TO_LABEL:][:_PILE], chosen[:_TO_LABEL]


def bad_food_labels() -> dict[str, int]:
    """The worked example's, by a hash of the text. They are model-labelled, for our reviews and for 100 real ones."""
    ours = pd.read_csv(_EXAMPLES / "labelled_reviews.csv")
    real = pd.read_csv(_EXAMPLES / "real_review_labels.csv")
    return dict(zip([*ours.text.map(_key), *real.hash], [*ours.label, *real.label], strict=True))


def write_label_sheet(texts: Sequence[str], path: Path, labels: Mapping[str, int]) -> None:
    """A sheet that is there already may hold an hour's work, so it stays."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            write_csv([("text", "label"), *((text, labels.get(_key(text), "")) for text in texts)], file, "utf-8-sig")


def recorded_project() -> pd.DataFrame:
    """The `scores.csv` that notebook 14's worked example wrote on real reviews."""
    return pd.read_csv(BUNDLED_DATA / "results" / "project.csv", index_col=0)


def _key(text: str) -> str:
    return sha256(text)[:12]
