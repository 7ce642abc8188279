"""What only the notebooks need: figures, a panel to type in, and the checks of their exercises."""

from typing import TYPE_CHECKING

from gcsa_lite.doors import front_door

if TYPE_CHECKING:
    from .charts import draw_bars, draw_heat_map, draw_spans, draw_speed_and_memory, typing_panel, use_course_style
    from .checks import check, yours_or_ours
    from .diagrams import draw_architecture, draw_parse, draw_runs, draw_trie, draw_word_graph
    from .layer_checks import (
        is_gated_gcn,
        is_gated_gcsa,
        is_gcsa,
        is_graph_attention,
        is_graph_network,
        is_lexicon_attention,
        is_weighted_gcn,
        uses_its_layer,
    )
    from .loop_checks import predicts_by_text, resumes_exactly, steps_in_mixed_precision, stops_early, trains_one_epoch
    from .result_figures import draw_findings, draw_intervals, draw_lines, draw_seeds, draw_steps, side_by_side
    from .role_checks import argument_f1, finds_arguments

__all__, __getattr__, __dir__ = front_door(__name__)
