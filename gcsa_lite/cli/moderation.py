"""The subcommands that train a detector and use it."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import typer
from typer import Argument, Option

from gcsa_lite import cli
from gcsa_lite.charsets import STDIN
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.reports import on_one_line, write_csv, write_lines
from gcsa_lite.files.tables import BadRows
from gcsa_lite.files.texts import stream_rows
from gcsa_lite.files.word_lists import read_entries, read_lexicon, starter_lexicon
from gcsa_lite.moderation import evaluation, learning, reviewing, suggestions
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.outputs import check_output
from gcsa_lite.resources import DEFAULT_ENCODER
from gcsa_lite.text.words import with_entries

_FILES = "JSON, CSV, TSV, .xlsx, one text a line, a folder or a zip. - is stdin."
_ENDINGS = {
    "jsonl": ("jsonl", "ndjson", "json"),
    "json": ("json", "jsonl"),
    "html": ("html", "htm"),
    "text": ("txt",),
    "mask": ("txt",),
    "csv": ("csv",),
    "xlsx": ("xlsx",),
}
# Their programs would open no other format.
_DOCUMENTS = ("xlsx", "xls", "xlsm", "ods", "et", "doc", "docx", "pdf", "zip", "gz")


@cli.app.command()
def train(
    context: typer.Context,
    data: Annotated[str, Option(help="sample, toxirewrite, or a file of texts with spans, labels or neither.")],
    out: Annotated[Path, Option(help="The model folder to write.")],
    lexicon: cli.LexiconFile = None,
    column: cli.Column = None,
    label_column: cli.LabelColumn = None,
    method: Annotated[str, Option(help="auto, gcsa-fewshot, n-grams, or a network, such as gcsa.")] = "auto",
    dev: Annotated[Path | None, Option(help="Labelled texts on which to choose the threshold.")] = None,
    encoding: cli.Encoding = None,
    lexicon_encoding: cli.LexiconEncoding = None,
    literal_lexicon: cli.LiteralLexicon = False,
    graphemes: cli.Graphemes = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    epochs: Annotated[int, Option(min=1, help="The most epochs that a network is given.")] = 30,
    device: cli.Device = "auto",
    parser: cli.Parser = "auto",
    encoder: cli.Encoder = DEFAULT_ENCODER,
) -> None:
    """Train a detector, and save it as a model folder. After an interruption, the same command resumes."""
    entries = read_lexicon(lexicon, lexicon_encoding, literal=literal_lexicon) if lexicon else None
    passed_on = {name: value for name, value in context.params.items() if "lexicon" not in name}
    learning.train(**passed_on, lexicon=entries)
    if accelerate := sys.modules.get("accelerate"):  # only a network needs it
        accelerate.PartialState().destroy_process_group()


@cli.app.command()
def detect(
    context: typer.Context,
    file: Annotated[Path, Argument(help=_FILES)] = STDIN,
    model: cli.ModelFolder = None,
    lexicon: cli.LexiconFile = None,
    add_lexicon: cli.AddedLexicon = None,
    allow: cli.AllowFile = None,
    threshold: cli.Threshold = None,
    pinyin: cli.Pinyin = False,
    format_: Annotated[
        Literal["jsonl", "mask", "html", "csv", "xlsx"] | None,
        Option("--format", help="csv and xlsx are review sheets. Default: by the ending of --out, or else jsonl."),
    ] = None,
    out: cli.OutFile = None,
    to_label: Annotated[int, Option(min=0, help="Put first on the sheet so many rows most worth labelling.")] = 0,
    column: cli.Column = None,
    encoding: cli.Encoding = None,
    lexicon_encoding: cli.LexiconEncoding = None,
    literal_lexicon: cli.LiteralLexicon = False,
    skip_bad_rows: Annotated[bool, Option("--skip-bad-rows", help="Go on past rows that cannot be read.")] = False,
    device: cli.Device = "auto",
    parser: cli.Parser = "auto",
) -> None:
    """Print the sensitive spans of each text, or write a sheet for a person to review."""
    form = _format(format_, out, ("jsonl", "html", *reviewing.SHEETS))
    if form == "xlsx" and not out and sys.stdout.isatty():
        raise GcsaError("an Excel sheet cannot be printed; add --out review.xlsx")
    if to_label and form not in reviewing.SHEETS:
        raise GcsaError("--to-label orders a review sheet; add --out review.xlsx or --out review.csv")
    output = _output(out, file, model, lexicon, add_lexicon, allow)
    load = _detector(context.params)
    bad_rows = BadRows(skip_bad_rows, advice="; --skip-bad-rows goes on past such rows")
    batches = stream_rows(file, column, encoding, bad_rows)
    # A file that cannot be read should fail before a model is loaded, and before anything is printed.
    first = next(batches, [])
    if bad_rows.count and not first:
        raise GcsaError(f"none of the {bad_rows.count:,} rows of {file} could be read")
    detector = load()
    with output as stream:
        reviewing.write_results(detector, chain([first], batches), form, stream, str(file), bad_rows, to_label)
    if bad_rows.count:
        log.warning("Rows skipped, as they could not be read: %d", bad_rows.count)


@cli.app.command()
def suggest(
    context: typer.Context,
    file: Annotated[Path, Argument(help=_FILES)],
    lexicon: cli.LexiconFile = None,
    model: Annotated[Path | None, Option(help="A folder from gcsa train. A lexicon needs none.")] = None,
    top: Annotated[int, Option(min=1, help="The most entries to list.")] = 50,
    add_lexicon: cli.AddedLexicon = None,
    allow: cli.AllowFile = None,
    threshold: cli.Threshold = None,
    out: cli.OutFile = None,
    column: cli.Column = None,
    label_column: cli.LabelColumn = None,
    encoding: cli.Encoding = None,
    lexicon_encoding: cli.LexiconEncoding = None,
    literal_lexicon: cli.LiteralLexicon = False,
    device: cli.Device = "auto",
    parser: cli.Parser = "auto",
    encoder: cli.Encoder = DEFAULT_ENCODER,
) -> None:
    """Print words that a lexicon lacks, as CSV that can be given back as a lexicon."""
    _format(None, out, ("csv",))
    if not (lexicon or model):
        raise GcsaError("give your word list as --lexicon, or a model as --model")
    output = _output(out, file, model, lexicon, add_lexicon, allow)
    detector = _detector(context.params | ({} if model else {"threshold": None}))()
    names = ("column", "label_column", "encoding", "threshold", "encoder", "device")
    options = {name: context.params[name] for name in names if context.params[name] is not None}
    found = suggestions.suggest(detector, file, top, **options)
    rows = [(entry, score, texts, on_one_line(example)[:200]) for entry, score, texts, example in found]
    with output as stream:
        write_csv([("entry", "score", "texts", "example"), *rows], stream, "utf-8-sig" if out else "utf-8")


@cli.app.command()
def evaluate(
    context: typer.Context,
    file: Annotated[Path, Argument(help="Texts with spans or labels, as gcsa train reads them.")],
    model: cli.ModelFolder = None,
    lexicon: cli.LexiconFile = None,
    add_lexicon: cli.AddedLexicon = None,
    allow: cli.AllowFile = None,
    threshold: cli.Threshold = None,
    pinyin: cli.Pinyin = False,
    format_: Annotated[
        Literal["text", "json", "html"] | None,
        Option("--format", help="Default: by the ending of --out, or else text."),
    ] = None,
    out: cli.OutFile = None,
    column: cli.Column = None,
    label_column: cli.LabelColumn = None,
    encoding: cli.Encoding = None,
    lexicon_encoding: cli.LexiconEncoding = None,
    literal_lexicon: cli.LiteralLexicon = False,
    graphemes: cli.Graphemes = False,
    device: cli.Device = "auto",
    parser: cli.Parser = "auto",
) -> None:
    """Measure a detector on your own labels: its rates, what other thresholds give, and its worst errors."""
    form = _format(format_, out, ("text", "json", "html"))
    output = _output(out, file, model, lexicon, add_lexicon, allow)
    detector = _detector(context.params)()
    result = evaluation.evaluate(
        detector, file, column=column, label_column=label_column, encoding=encoding, graphemes=graphemes
    )
    with output as stream:
        write_lines([evaluation.render(result, form)], stream)


def _detector(options: dict[str, Any]) -> Callable[[], Detector]:
    """A command's options are checked and its lists are read now. The slow part waits until the result is called."""
    model, encoding, pinyin = options["model"], options["lexicon_encoding"], options.get("pinyin", False)
    if pinyin and model:
        raise GcsaError("--pinyin is for lookup alone; a model always weighs how a word sounds")
    if options["threshold"] is not None and not model:
        raise GcsaError("--threshold needs --model, since lookup gives every match the score 1")
    reading = {"encoding": encoding, "literal": options["literal_lexicon"]}
    entries = read_lexicon(options["lexicon"], **reading) if options.get("lexicon") else None
    added = read_entries(Path(options["add_lexicon"]), **reading) if options["add_lexicon"] else {}
    allowed = read_entries(Path(options["allow"]), **reading) if options["allow"] else {}
    if model is None:
        return lambda: Detector.from_lexicon(with_entries(entries or starter_lexicon(), added), allowed, pinyin=pinyin)
    passed_on = {name: options[name] for name in ("threshold", "parser", "device")}
    return partial(Detector.load, model, lexicon=entries, add_lexicon=added, allow=allowed, **passed_on)


def _format(asked_for: str | None, out: Path | None, forms: tuple[str, ...]) -> str:
    """The first of `forms` is the default. A file's name must not promise what it does not hold."""
    ending = out.suffix.lower()[1:] if out else ""
    meant = next((form for form in forms if ending in _ENDINGS[form]), None)
    form = asked_for or meant or forms[0]
    if form != meant and (ending in _DOCUMENTS or (asked_for and ending == "csv")):
        endings = " or ".join(f".{_ENDINGS[name][0]}" for name in ([asked_for] if asked_for else forms))
        raise GcsaError(f"the format {form} does not fit the name {out}; end it in {endings}")
    if ending and not (asked_for or meant):
        log.warning("%s gets the format %s, as its ending names none that this command writes", out, form)
    return form


def _output(out: Path | None, *inputs: Path | None) -> AbstractContextManager[BinaryIO]:
    if out is None:
        return nullcontext(sys.stdout.buffer)
    check_output(out, inputs)
    return reviewing.written_whole(out)
