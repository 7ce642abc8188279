"""What only the notebooks need: figures, a panel to type in, and the checks of their exercises."""

import lazy_loader

_NAMES = {
    "charts": ["draw_bars", "draw_heat_map", "draw_spans", "draw_speed_and_memory", "typing_panel", "use_course_style"],
    "checks": ["check", "yours_or_ours"],
    "diagrams": ["draw_messages", "draw_parse", "draw_runs", "draw_trie", "draw_word_graph"],
    "layer_checks": [
        "is_chain_layer",
        "is_gated_gcn",
        "is_gated_gcsa",
        "is_gcsa",
        "is_graph_attention",
        "is_graph_network",
        "is_lexicon_attention",
        "is_weighted_gcn",
        "uses_its_layer",
    ],
    "learning_checks": [
        "argument_f1",
        "finds_arguments",
        "predicts_by_text",
        "resumes_exactly",
        "steps_in_mixed_precision",
        "stops_early",
        "trains_one_epoch",
    ],
    "maps": ["draw_architecture", "draw_map", "draw_transformer_layer"],
    "project": ["bad_food_labels", "project_texts", "recorded_project", "write_label_sheet"],
    "result_figures": [
        "draw_by_distance",
        "draw_findings",
        "draw_intervals",
        "draw_lines",
        "draw_seeds",
        "draw_steps",
        "side_by_side",
    ],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_NAMES)
