"""The one exception that the package raises on purpose."""


class GcsaError(ValueError):
    """Something that the user can mend. The message is one line and names the cause."""


def first_line(error: BaseException) -> str:
    """Shorten a library's message so that it fits inside one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
