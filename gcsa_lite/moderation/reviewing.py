"""From a detector and the user's texts to a report or a review sheet."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gcsa_lite import __version__
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files import reports
from gcsa_lite.files.tables import TextRow
from gcsa_lite.files.texts import Texts, name_of, stream_rows
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.progress import Bar
from gcsa_lite.resources import check_writable, replacing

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
        write_results(detector, stream_rows(data, column, encoding), form, file, name_of(data))
    return Path(out)


def check_detector(detector: Detector) -> None:
    if not isinstance(detector, Detector):
        raise GcsaError(f"give a detector first, such as Detector.load(folder), and not a {type(detector).__name__}")


def check_output(out: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse now what would fail after the work, or would destroy something."""
    if out.is_dir():
        raise GcsaError(f"{out} is a folder; give a file's name")
    if out.exists():
        if any(path and Path(path).exists() and out.samefile(path) for path in inputs):
            raise GcsaError(f"{out} is also the input; give another name")
        if out.is_file() and reports.holds_labels(out):
            raise GcsaError(f"{out} holds labels, which would be lost; give another name, or delete it first")
        if not out.is_file():
            raise GcsaError(f"{out} is not an ordinary file; give a file's name")
        if out.suffix.lower()[1:] in SHEETS and out.stat().st_size and not reports.is_unfilled_sheet(out):
            raise GcsaError(f"{out} exists, and may hold your own work; give another name, or delete it first")
    if out.suffix.lower() == ".xls":
        raise GcsaError(f"{out} would be Excel's old format, which cannot be written; end the name in .xlsx")
    check_writable(out.parent)


@contextmanager
def written_whole(out: Path) -> Iterator[BinaryIO]:
    """After an error, any earlier file is as it was."""
    with replacing(out) as draft, draft.open("wb") as file:
        yield file
    log.info("Wrote %s", out)


def write_results(detector: Detector, batches: Iterable[list[TextRow]], form: str, out: BinaryIO, source: str) -> None:
    # Where results go to the terminal, a bar would garble them.
    with Bar(desc="detecting", unit=" texts", disable=out.isatty()) as bar:

        def results() -> reports.Results:
            for batch in batches:
                yield list(zip(batch, detector.judge(row.document.text for row in batch), strict=True))
                bar.update(len(batch))

        if form == "html":
            reports.write_page(results(), out, made_by(detector, source))
        else:
            reports.WRITERS[form](results(), out)


def made_by(detector: Detector, source: str) -> str:
    name = "standard input" if source == "-" else Path(source).absolute().name
    return f"gcsa-lite {__version__} from {name}, using {detector.search.description}"
