"""How the package tells of trouble: its one exception, its one logger, and the limits past which input is refused."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

MAX_TEXT_CHARACTERS = 1_000_000
MAX_ENTRY_CHARACTERS = 1_000
MAX_ENTRIES = 1_000_000
# A model encodes every entry, and every word of a text attends to them all.
MAX_MODEL_ENTRIES = 200_000
# Room for the longest text in JSON, where one emoji can take 12 bytes.
MAX_LINE_BYTES = 16 * MAX_TEXT_CHARACTERS
MAX_EXCEL_ROWS, MAX_EXCEL_CHARACTERS = 1_048_576, 32_767
# A zip or a workbook may unpack to whichever is more: these bytes, or so many times its size.
MAX_UNPACKED_BYTES, MAX_UNPACKED_TIMES = 50_000_000, 100

log = logging.getLogger("gcsa_lite")


class GcsaError(ValueError):
    """Something that the user can mend. The message is one line and names the cause."""


def first_line(error: BaseException) -> str:
    """Shorten a library's message so that it fits inside one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def explained(problem: str, *kinds: type[Exception]) -> Iterator[None]:
    """An error of these `kinds` becomes ours, with the `problem` and then its own reason."""
    try:
        yield
    except kinds as error:
        raise GcsaError(f"{problem}: {getattr(error, 'strerror', None) or first_line(error)}") from error


@cache
def warn_once(message: str) -> None:
    log.warning(message)


def check_text(text: str, place: str, limit: int = MAX_TEXT_CHARACTERS) -> None:
    if len(text) > limit:
        raise GcsaError(f"{place}: has {len(text):,} characters, and the limit is {limit:,}; cut it into parts")
    try:
        text.encode("utf-32")  # the quickest of the ways to find a lone surrogate
    except UnicodeError as error:
        raise GcsaError(f"{place}: holds bytes of another encoding, or half of a surrogate pair") from error


def check_unpacked(name: object, packed: int, unpacked: int) -> None:
    if unpacked > max(MAX_UNPACKED_BYTES, MAX_UNPACKED_TIMES * packed):
        limit = f"{MAX_UNPACKED_BYTES // 10**6} MB, or {MAX_UNPACKED_TIMES} times its own size if that is more"
        raise GcsaError(f"{name} would unpack to {unpacked // 10**6:,} MB or more, and the limit is {limit}")
