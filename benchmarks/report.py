"""A benchmark's figures beside their targets, as rows of a Markdown table."""

from typing import NamedTuple


class Row(NamedTuple):
    job: str
    measured: str
    target: str = ""
    met: str = ""
    detail: str = ""

    def __str__(self) -> str:
        return f"| {' | '.join(self)} |"


HEADER = f"{Row(*Row._fields)}\n{Row(*['---'] * len(Row._fields))}"
_MET = {True: "yes", False: "**no**"}


def at_least(job: str, figure: float, target: float | None, unit: str, detail: str) -> Row:
    if target is None:
        return Row(job, f"{figure:.2f}{unit}", detail=detail)
    return Row(job, f"{figure:.2f}{unit}", f"at least {target}{unit}", _MET[figure >= target], detail)


def under(job: str, figure: float, target: float, unit: str, detail: str, decimals: int = 2) -> Row:
    return Row(job, f"{figure:.{decimals}f}{unit}", f"under {target}{unit}", _MET[figure < target], detail)
