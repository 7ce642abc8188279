"""From a detector and the user's texts to a report or a review sheet."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gcsa_lite import __version__
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files import reports
from gcsa_lite.files.tables import BadRows, TextRow
from gcsa_lite.files.texts import Texts, name_of, stream_rows
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.outputs import check_output, output
from gcsa_lite.progress import Bar

SHEETS = ("csv", "xlsx")


def review(
    detector: Detector, data: Texts, out: str | Path, *, column: str | None = None, encoding: str | None = None
) -> Path:
    """Write a review sheet, as CSV or Excel by the ending of `out`. With its labels filled in, it is training data."""
    check_detector(detector)
    if (form := Path(out).suffix.lower()[1:]) not in SHEETS:
        raise GcsaError(f"the name of a review sheet must end in .csv or .xlsx, and {out} does not")
    check_output(Path(out), [data] if isinstance(data, str | Path) else [])
    with written_whole(Path(out)) as file:
        write_results(detector, stream_rows(data, column, encoding), form, file, name_of(data), BadRows())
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
    detector: Detector, batches: Iterable[list[TextRow]], form: str, out: BinaryIO, source: str, bad_rows: BadRows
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
            reports.write_page(results(), out, made_by(detector, source), bad_rows)
        else:
            reports.WRITERS[form](results(), out)


def made_by(detector: Detector, source: str) -> str:
    name = "standard input" if source == "-" else Path(source).absolute().name
    return f"gcsa-lite {__version__} from {name}, using {detector.search.description}"
