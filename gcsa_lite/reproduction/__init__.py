"""Fair comparisons of methods, the paper's experiments as we reconstruct them, and the verdicts on its claims."""

from gcsa_lite.model.networks import variant

from . import tables
from .benchmark import run_benchmark, run_detector, run_growth, run_parsers, run_steps
from .claims import findings
from .comparison import compare
from .counting import value
from .kind_trial import run_kinds
from .like_with_like import run_paper_ablations, run_same_inputs, run_tree_control, with_cue
from .planting import accuracy, plant_in, run_planted
from .results import difference, means, read_results, recorded_results, save_results, save_trials
from .role_trial import RoleTrial
from .runs import Study
from .swapping import run_lexicon_swap
from .trials import load_kinds, load_roles, trained_and_new
