"""The sandbox in which hand-ins run: bubblewrap, with no network, and none of the teacher's files or variables."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub.constants import HF_HUB_CACHE

import gcsa_lite
from gcsa_lite.errors import GcsaError
from gcsa_lite.resources import BUNDLED_DATA, DEFAULT_ENCODER, NOTEBOOKS, data_dir, manifest

_PACKAGE = Path(gcsa_lite.__file__).resolve().parent
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_BERT = f"models--{DEFAULT_ENCODER.replace('/', '--')}"
_ADVICE = (
    "On Linux, install bubblewrap: see Marking in docs/teaching.md. "
    "Or give --no-sandbox, which runs the students' code with your rights"
)


class Sandbox:
    """Code in it can read the system's programs, this environment, BERT and the public data.

    The `private` paths stay hidden even if they lie inside one of those, as a wheel's solutions do.
    """

    def __init__(self, private: Sequence[Path] = ()) -> None:
        self._programs = os.pathsep.join([sysconfig.get_path("scripts"), "/usr/bin", "/bin"])
        self._bwrap = shutil.which("bwrap", path=sysconfig.get_path("scripts")) or shutil.which("bwrap")
        self._private = [path.resolve() for path in (NOTEBOOKS, Path.cwd(), Path.home(), *private) if path.exists()]
        if not self._bwrap:
            raise GcsaError(f"nothing was run, since this computer has no sandbox for the students' code. {_ADVICE}")
        with TemporaryDirectory() as folder:
            trial = subprocess.run(
                self.around([sys.executable, "-c", ""], Path(folder)), capture_output=True, text=True
            )
        if trial.returncode:
            raise GcsaError(f"nothing was run, since the sandbox does not start ({trial.stderr.strip()}). {_ADVICE}")

    def around(self, command: Sequence[str], folder: Path) -> list[str]:
        """The same command, confined. It may write to `folder`, and to a /tmp of its own."""
        libraries = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
        shown = [*map(Path, (*_SYSTEM, sys.base_prefix, sys.prefix, *libraries)), _PACKAGE, BUNDLED_DATA]
        mounts = []
        for path, outer in product(self._private, shown):
            if path.is_relative_to(outer.resolve()):
                blank = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
                mounts.append((outer / path.relative_to(outer.resolve()), blank))
        mounts += [(path, ["--ro-bind-try", str(path)]) for path in shown]
        mounts += [(Path("/public", name), ["--ro-bind-try", str(data_dir() / name)]) for name in manifest()]
        mounts += [(Path("/models", _BERT), ["--ro-bind-try", str(Path(HF_HUB_CACHE, _BERT))])]
        variables = {"PATH": self._programs, "PYTHONPATH": str(_PACKAGE.parent), "HOME": "/tmp", "USER": "student"}
        variables |= {"GCSA_DATA_DIR": "/public", "HF_HUB_CACHE": "/models", "HF_HUB_OFFLINE": "1"}
        variables |= {"LANG": "C.UTF-8", "OMP_NUM_THREADS": "1"}

        # bubblewrap's own first process could be read from inside, so it too starts with no variables.
        words = ["/usr/bin/env", "-i", str(self._bwrap), "--unshare-all", "--new-session", "--die-with-parent"]
        words += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        for place, how in sorted(dict(mounts).items()):  # a folder comes before what lies in it
            words += [*how, str(place)]
        for name, value in variables.items():
            words += ["--setenv", name, value]
        return [*words, "--bind", str(folder), str(folder), "--chdir", str(folder), "--", *command]
