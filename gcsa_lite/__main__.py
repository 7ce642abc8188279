"""Starting the `gcsa` command, so that Ctrl-C is quiet from its first moment."""

import logging
import signal
import sys

from gcsa_lite.errors import GcsaError, log


def main() -> None:
    interrupts = []

    def interrupt(*_: object) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, interrupt)  # so that a plain kill leaves no draft behind
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        from gcsa_lite.cli import app, course, moderation  # noqa: F401 (they add their subcommands to the app)
        from gcsa_lite.progress import collect_seldom

        collect_seldom()
        app(prog_name="gcsa")
    except (GcsaError, OSError) as error:
        sys.exit(130 if interrupts else f"gcsa: {error}")
    except (Exception, KeyboardInterrupt):
        # A library that is interrupted while it is imported may raise any error.
        if not interrupts:
            raise
        sys.exit(130)


if __name__ == "__main__":
    # `python -m` looks in the working folder first, where a file such as random.py would stand in for Python's own.
    sys.path.append(sys.path.pop(0))
    main()
