"""From a detector and the user's texts to a report or a review sheet."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import BinaryIO

from gcsa_lite import __version__
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files import reports
from gcsa_lite.files.tables import BadRows, TextRow
from gcsa_lite.files.texts import Texts, name_of, stream_rows
from gcsa_lite.moderation.detector import Detector, Lookup
from gcsa_lite.outputs import check_output, output
from gcsa_lite.progress import Bar
from gcsa_lite.text.spans import Judgement
from gcsa_lite.training.datasets import Twins

SHEETS = ("csv", "xlsx")


def review(
    detector: Detector,
    data: Texts,
    out: str | Path,
    *,
    to_label: int = 0,
    column: str | None = None,
    encoding: str | None = None,
) -> Path:
    """Write a review sheet, as CSV or Excel by the ending of `out`. With its labels filled in, it is training data."""
    check_detector(detector)
    if (form := Path(out).suffix.lower()[1:]) not in SHEETS:
        raise GcsaError(f"the name of a review sheet must end in .csv or .xlsx, and {out} does not")
    if not isinstance(to_label, Integral) or to_label < 0:
        raise GcsaError(f"to_label must be a number of rows, not {to_label!r}")
    check_output(Path(out), [data] if isinstance(data, str | Path) else [])
    with written_whole(Path(out)) as file:
        write_results(detector, stream_rows(data, column, encoding), form, file, name_of(data), BadRows(), to_label)
    return Path(out)


def check_detector(detector: Detector) -> None:
    if not isinstance(detector, Detector):
        raise GcsaError(f"give a detector first, such as Detector.load(folder), and not a {type(detector).__name__}")


@contextmanager
def written_whole(out: Path) -> Iterator[BinaryIO]:
    with output(out) as draft, draft.open("wb") as file:
        yield file
    log.info("Wrote %s", out)


def write_results(
    detector: Detector,
    batches: Iterable[list[TextRow]],
    form: str,
    out: BinaryIO,
    source: str,
    bad_rows: BadRows,
    to_label: int = 0,
) -> None:
    if form == "xlsx":
        batches = reports.fitting_excel(batches)
    # Where results go to the terminal, a bar would garble them.
    with Bar(desc="detecting", unit=" texts", disable=out.isatty()) as bar:

        def results() -> reports.Results:
            for batch in batches:
                yield list(zip(batch, detector.judge(row.document.text for row in batch), strict=True))
                bar.update(len(batch))

        if form == "html":
            whole = getattr(detector.search, "scores_whole_texts", False)
            reports.write_page(results(), out, made_by(detector, source), bad_rows, entries_in(detector), whole)
        else:
            reports.WRITERS[form]([_picks_first(list(chain(*results())), to_label)] if to_label else results(), out)


def _picks_first(results: list[tuple[TextRow, Judgement]], count: int) -> list[tuple[TextRow, Judgement]]:
    """A row that a person has labelled on an earlier sheet is not picked again."""
    on_sheets = [row for row, _ in results if "flagged_words" in row.cells]
    labelled = [row.document.text for row in on_sheets if row.cells.get("label") not in ("", None)]
    picks = rows_to_label([row.document.text for row, _ in results], [found for _, found in results], count, labelled)
    in_order = []
    for number in dict.fromkeys([*picks, *range(len(results))]):
        row, found = results[number]
        in_order.append((row._replace(cells={**row.cells, "why_picked": picks.get(number, "")}), found))
    return in_order


def rows_to_label(
    texts: Sequence[str], judged: Sequence[Judgement], count: int, labelled: Sequence[str] = ()
) -> dict[int, str]:
    """The numbers of the texts that are most worth a label, each with the reason. No two are near copies."""
    rng, seen, picks = random.Random(0), Twins(labelled), dict[int, str]()
    shuffled = rng.sample(range(len(texts)), len(texts))
    likely = [number for number in reversed(shuffled) if judged[number].spans]
    ranked = sorted((n for n in shuffled if 0 < judged[n].score < 1), key=lambda number: -judged[number].score)
    border = sum(bool(judged[number].spans) for number in ranked) - 0.5
    doubtful = [ranked[place] for place in sorted(range(len(ranked)), key=lambda place: abs(place - border))]
    # Labels at the border teach most. The others show where the model is sure and wrong.
    quotas = [("random", shuffled, 0.15), ("likely", likely, 0.3), ("doubtful", doubtful, 1)]  # a running share
    for reason, candidates, share in (*quotas, ("random", shuffled, 1)):
        for number in candidates:
            if len(picks) >= round(share * count):
                break
            if number not in picks and texts[number].strip() and not seen.has_twin(texts[number]):
                picks[number] = reason
                seen.add(texts[number])
    # Mixed, so that a person who stops early has some of each.
    return dict(rng.sample(list(picks.items()), len(picks)))


def entries_in(detector: Detector) -> reports.EntriesIn:
    """A function that lists the entries in a text's spans. A model's span may hold several."""
    if isinstance(detector.search, Lookup):
        return lambda spans: [span.nearest for span in spans]
    lookup = Detector.from_lexicon(detector.search.lexicon)
    return lambda spans: [hit.nearest for hit in chain(*lookup.detect(s.text for s in spans if not s.is_guess))]


def made_by(detector: Detector, source: str) -> str:
    name = "standard input" if source == "-" else Path(source).absolute().name
    return f"gcsa-lite {__version__} from {name}, using {detector.search.description}"
