"""JupyterLab on a student's own copy of the course."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import nbformat
from ipykernel.kernelspec import get_kernel_dict

from gcsa_lite.classroom.handout import PROGRESS, START, renew_course
from gcsa_lite.classroom.notebooks import read_notebook, tags_of
from gcsa_lite.classroom.student_progress import progress_report
from gcsa_lite.errors import GcsaError
from gcsa_lite.language import CHINESE, VARIABLE
from gcsa_lite.resources import write_whole

# These need nbgrader's exchange and course folders, which this course does not use.
_UNUSABLE = ("menu", "assignment-list", "course-list", "formgrader", "validate-assignment")
# Long lines wrap, and a link to a doc opens it as a page and not as its source. Students may change these.
_SETTINGS = {
    "@jupyterlab/notebook-extension/tracker.jupyterlab-settings": {"codeCellConfig": {"lineWrap": True}},
    "@jupyterlab/docmanager-extension/plugin.jupyterlab-settings": {"defaultViewers": {"markdown": "Markdown Preview"}},
    "@jupyterlab/apputils-extension/notification.jupyterlab-settings": {"fetchNews": "false", "checkForUpdates": False},
    "labconfig/page_config.json": {"disabledExtensions": {f"@jupyter/nbgrader:{name}": True for name in _UNUSABLE}},
}
_MENUS = "@jupyterlab/translation-extension/plugin.jupyterlab-settings"


def open_lab(folder: Path, options: list[str], language: str | None) -> int:
    language = renew_course(folder, language)
    with suppress(GcsaError):  # a start page that the student has broken
        show_progress(folder)
    settings = folder.resolve() / ".lab"
    for name, values in _SETTINGS.items():
        if not (settings / name).exists():
            write_whole(settings / name, json.dumps(values))
    write_whole(settings / _MENUS, json.dumps({"locale": "zh_CN" if language == CHINESE else "en"}))
    # It comes first in JUPYTER_PATH, since the user's own python3 may belong to another environment.
    write_whole(settings / "kernels" / "python3" / "kernel.json", json.dumps(get_kernel_dict()))
    environment = os.environ | {
        VARIABLE: language,  # for a check that runs before its notebook's first cell
        "JUPYTERLAB_SETTINGS_DIR": str(settings),
        "JUPYTERLAB_WORKSPACES_DIR": str(settings / "workspaces"),
    }
    firsts = {"PATH": sysconfig.get_path("scripts"), "JUPYTER_PATH": settings, "JUPYTER_CONFIG_PATH": settings}
    for name, first in firsts.items():
        environment[name] = os.pathsep.join(filter(None, [str(first), os.environ.get(name)]))
    # With -P, a student's random.py cannot stand in for Python's.
    command = [sys.executable, "-P", "-m", "jupyterlab", f"--ServerApp.root_dir={folder.resolve()}"]
    command.append(f"--LabApp.default_url=/lab/tree/{START}")
    command.append("--ContentsManager.pre_save_hook=gcsa_lite.classroom.notebooks.before_saving")
    if os.name != "nt":
        # A login shell would set PATH afresh, and lose `gcsa`.
        command.append(f"--ServerApp.terminado_settings={ {'shell_command': [os.environ.get('SHELL', 'sh')]} }")
    with subprocess.Popen([*command, *options], env=environment, cwd=folder) as server:
        signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        while True:
            try:
                return server.wait()
            except KeyboardInterrupt:
                continue  # the server got it too, and asks whether to stop


def show_progress(folder: Path) -> None:
    """Renew the output of the start page's cell for it. Nothing else in that page is changed."""
    start = read_notebook(folder / START)
    shown = [nbformat.v4.new_output("stream", name="stdout", text=progress_report(folder))]
    for cell in start.cells:
        if PROGRESS in tags_of(cell) and cell.get("outputs", shown) != shown:
            cell.outputs = shown
            write_whole(folder / START, nbformat.writes(start))
