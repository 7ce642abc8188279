"""Fair comparisons of methods, the paper's experiments as we reconstruct them, and the verdicts on its claims."""

from typing import TYPE_CHECKING

from gcsa_lite.doors import front_door

if TYPE_CHECKING:
    from gcsa_lite.model import variant

    from . import tables
    from .benchmark import run_ablations, run_benchmark, run_detector, run_growth, run_parsers, run_steps
    from .claims import findings
    from .comparison import compare
    from .counting import value
    from .like_with_like import run_paper_ablations, run_same_inputs, run_tree_control, run_unlisted, with_cue
    from .planting import accuracy, plant_in, run_planted
    from .results import difference, means, read_results, recorded_results, save_results, save_trials
    from .study import Study
    from .trials import load_kinds, load_roles

__all__, __getattr__, __dir__ = front_door(__name__)
