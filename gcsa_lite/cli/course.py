"""The subcommands that run, hand out and mark the course."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gcsa_lite import resources
from gcsa_lite.cli import Device, Edition, Encoder, Parser, Source, app
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.language import Language
from gcsa_lite.outputs import check_output
from gcsa_lite.resources import DEFAULT_ENCODER, NOTEBOOKS, data_dir


@app.command()
def run(
    numbers: Annotated[list[str] | None, Argument(metavar="[NN]...", help="Which notebooks. Default: all.")] = None,
    profile: Annotated[str, Option(help="sample, cpu or gpu.")] = "sample",
    out: Annotated[Path | None, Option(help="Default: runs/PROFILE.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="Notebooks at once. Default: 2 for sample, else 1.")] = None,
    device: Device = "auto",
    parser: Parser = "auto",
    encoder: Encoder = DEFAULT_ENCODER,
    language: Edition = "en",
) -> None:
    """Execute the course's notebooks, and save them with a site of their pages."""
    from gcsa_lite.classroom.execution import choose_notebooks, recording, run_notebooks
    from gcsa_lite.text.parsing import load_parser
    from gcsa_lite.training.datasets import fetch_study_data, get_profile

    # A mistyped name should fail now, and not some notebooks later.
    sizes, notebooks = get_profile(profile), choose_notebooks(numbers or [], language)
    parser_name = load_parser(parser).name
    if sizes.is_public and any(notebook.name.startswith("12") for notebook in notebooks):
        fetch_study_data()
    out = out or Path("runs", profile)
    parameters = {"profile": profile, "device": device, "parser": parser, "encoder": encoder, "out_dir": str(out)}
    settings = {"profile": profile, "notebooks": [notebook.name for notebook in notebooks]}
    with recording(out, settings | {"device": device, "parser": parser_name, "encoder": encoder}):
        run_notebooks(notebooks, out, parameters, jobs or (1 if sizes.is_public else 2), language)
    log.info("Open %s", out / "index.html")


@app.command()
def fetch(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="encoder, or a data set. Default: all.")
    ] = None,
) -> None:
    """Download the encoder and the public data sets. After an interruption, the same command resumes."""
    sources = resources.manifest()
    for name in names or sources:
        folder = resources.fetch(name)
        log.info("%s: %s. Licence: %s.", folder, sources[name]["credit"], sources[name]["licence"])
    log.info("For a computer with no network, copy %s there, and set GCSA_DATA_DIR to the copy.", data_dir())


@app.command()
def doctor() -> None:
    """Check that the course can run here, and say how to mend what cannot."""
    from gcsa_lite.classroom.doctor import examine

    failed = False
    for subject, finding in examine():
        typer.echo(f"{finding.level:5}{subject:13}{finding.message}")
        if finding.fix:
            typer.echo(f"{'':18}Fix: {finding.fix}")
        failed |= finding.level == "FAIL"
    raise typer.Exit(int(failed))


@app.command()
def handout(
    out: Annotated[Path, Option(help="The folder to write.")],
    source: Source = None,
    cloud: Annotated[
        str | None, Option(metavar="ADDRESS", help="Add a set-up cell for Colab and Kaggle, which pip-installs this.")
    ] = None,
    language: Edition = "en",
) -> None:
    """Make the students' notebooks, with no solutions or marking tests. No file is overwritten."""
    from gcsa_lite.classroom.handout import write_handout

    write_handout(source or NOTEBOOKS, out, cloud, language)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    out: Annotated[Path, Option(help="The folder of your copy.")] = Path("my-course"),
    language: Annotated[Language | None, Option(help="en or zh. Default: the folder's own, or else en.")] = None,
) -> None:
    """Open JupyterLab on your own copy of the course. Any other option goes to JupyterLab."""
    from gcsa_lite.classroom.lab import open_lab

    raise typer.Exit(open_lab(out, context.args, language))


@app.command()
def progress(folder: Annotated[Path, Argument(help="Your copy of the course.")] = Path("my-course")) -> None:
    """List each saved notebook's exercises as done, wrong or untouched. Nothing is run."""
    from gcsa_lite.classroom.student_progress import progress_report

    # The lab's terminal opens inside the copy.
    typer.echo(progress_report(Path() if not folder.exists() and Path.cwd().name == str(folder) else folder))


@app.command()
def grade(
    submissions: Annotated[Path, Argument(help="A folder or zip, with a folder or a file for each student.")],
    out: Annotated[Path, Option(help="The gradebook to write, as CSV. Feedback goes in a folder beside it.")],
    source: Source = None,
    timeout: Annotated[
        int | None,
        Option(min=1, help="Seconds of work for one cell. Default: five times the whole master's, at least 60."),
    ] = None,
    jobs: Annotated[int, Option(min=1, help="How many notebooks run at once.")] = 2,
    roster: Annotated[Path | None, Option(help="The class's names and numbers, as CSV, Excel or one a line.")] = None,
    language: Annotated[Language, Option(help="That of the summary: en or zh.")] = "en",
    no_sandbox: Annotated[bool, Option("--no-sandbox", help="Run the students' code with your rights.")] = False,
) -> None:
    """Mark students' notebooks. Their code runs in a sandbox, with no network and none of your files."""
    from gcsa_lite.classroom.examiner import grade_class
    from gcsa_lite.classroom.gradebook import difficulties, write_gradebook
    from gcsa_lite.classroom.sandbox import Sandbox
    from gcsa_lite.classroom.submissions import read_roster

    check_output(out, [submissions, roster, source])
    if out.suffix.lower() in (".xlsx", ".xls", ".zip"):
        raise GcsaError(f"the gradebook is CSV, which does not fit the name {out}; end it in .csv")
    students, source = read_roster(roster) if roster else (), source or NOTEBOOKS
    sandbox = None if no_sandbox else Sandbox([submissions, source, out.parent, *filter(None, [roster])])
    if no_sandbox:
        log.warning("Warning: with no sandbox, the students' code runs with your rights.")
    gradebook = grade_class(submissions, source, sandbox, timeout, jobs, students, language)
    written = write_gradebook(gradebook, out)
    # Students wrote some of this, so its control codes are shown and not obeyed.
    for place, why in sorted(gradebook.unused.items()):
        log.warning("Not used: %r, as %s.", place, repr(why)[1:-1])
    for row in difficulties(gradebook)[:5]:
        if row.failed:
            log.info("%s: %d of %d failed, %d with %r", row.exercise, row.failed, row.students, row.times, row.message)
    log.info("Wrote %s", ", ".join(map(str, written)))
