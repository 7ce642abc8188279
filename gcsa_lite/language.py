"""The course's languages. Messages are written in English, and `locale/` has a gettext catalogue for Chinese."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from gcsa_lite.errors import GcsaError

Language = Literal["en", "zh"]
LANGUAGES = ENGLISH, CHINESE = get_args(Language)
# In the environment, so that the lab can hand it to every kernel.
VARIABLE = "GCSA_LANGUAGE"
LOCALE = Path(__file__).with_name("locale")


def use_language(language: str) -> None:
    if language not in LANGUAGES:
        raise GcsaError(f"there is no language called {language!r}; choose from {', '.join(LANGUAGES)}")
    os.environ[VARIABLE] = language


def language_of(notebook: Mapping[str, Any]) -> str:
    """Each cell of the Chinese edition is marked, so a student may delete any of them."""
    return CHINESE if any(cell["metadata"].get("lang") == CHINESE for cell in notebook["cells"]) else ENGLISH


def tr(message: Any, *values: object, language: str | None = None) -> Any:
    """Translate a message, and put the `values` in its braces. Whatever the catalogue lacks stays as it is."""
    if isinstance(message, Message):
        message, values = message.template, message.values
    values = tuple(tr(value, language=language) if isinstance(value, Message) else value for value in values)
    if (language or os.environ.get(VARIABLE)) == CHINESE and isinstance(message, str):
        message = _chinese().get(message, message)
    return message.format(*values) if values else message


class Message(str):
    """English text that `tr` can translate later, as marking writes to both the instructor and the student."""

    template: str
    values: tuple[object, ...]

    def __new__(cls, template: str, *values: object) -> "Message":
        message = super().__new__(cls, template.format(*values) if values else template)
        message.template, message.values = template, values
        return message


@cache
def _chinese() -> dict[Any, Any]:
    from babel.messages.pofile import read_po

    with (LOCALE / f"{CHINESE}.po").open("rb") as file:
        return {entry.id: entry.string for entry in read_po(file) if entry.id and entry.string and not entry.fuzzy}
