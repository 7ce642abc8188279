import matplotlib.pyplot as plt
import nbformat
import pytest

from gcsa_lite.reproduction.results import means, recorded_results
from gcsa_lite.resources import NOTEBOOKS


@pytest.fixture
def assert_no_drift():
    """Lookup must be exact. Another processor's rounding can move a network's best epoch and its threshold."""

    def compare(results, profile, networks, tolerance):
        ours, recorded = (means(table[table.seed == 0], "benchmark") for table in (results, recorded_results(profile)))
        for method in ("dfa", "lookup"):
            assert ours.loc[method].dropna().to_dict() == recorded.loc[method].dropna().to_dict()
        assert ours.f1[networks].to_dict() == pytest.approx(recorded.f1[networks].to_dict(), abs=tolerance)

    return compare


@pytest.fixture
def lessons_network():
    """Gives the classes that notebook 08 defines, as a kernel would have them."""

    def define(*more_cells):
        names, starts = (
            {"__name__": "__main__"},
            ("import re", "class ", "from torch import nn\n\n\nclass ", "def blend_best"),
        )
        cells = nbformat.read(NOTEBOOKS / "08_training.ipynb", as_version=4).cells
        with plt.rc_context():
            for source in (*(cell.source for cell in cells if cell.source.startswith(starts)), *more_cells):
                exec(source, names)
        return names

    return define
