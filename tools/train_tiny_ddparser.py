"""Train tiny weights with DDParser's own trainer, on the dev split of UD Chinese GSDSimp.

They exercise the back end. They say nothing about the weights that Baidu trained.
Usage: python tools/train_tiny_ddparser.py FOLDER
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gcsa_lite import GcsaError, resources
from gcsa_lite.text import ddparser
from gcsa_lite.text.parsing import TREEBANK, Treebank, to_conllu

HELD_OUT = 30
# DDParser's wheel has no config.ini.
SETTINGS = {
    **{"n_embed": 48, "n_char_embed": 32, "n_lstm_feat_embed": 48, "n_lstm_hidden": 64, "n_lstm_layers": 1},
    **{"n_mlp_arc": 64, "n_mlp_rel": 24, "embed_dropout": 0.2, "lstm_dropout": 0.2, "mlp_dropout": 0.2},
    **{"lr": 0.01, "mu": 0.9, "nu": 0.9, "epsilon": 1e-12, "clip": 5.0, "decay": 0.75, "decay_steps": 5000},
    **{"epochs": 8, "patience": 9, "min_freq": 2, "fix_len": 6},
}
OPTIONS = [
    *("--mode=train", "--preprocess", "--feat=char", "--encoding_model=lstm", "--buckets=4", "--batch_size=500"),
    *("--config_path=config.ini", "--train_data_path=train", "--valid_data_path=held", "--test_data_path=held"),
]


def train(folder: Path) -> None:
    program, trees = ddparser.interpreter(), Treebank(resources.fetch(TREEBANK) / "zh_gsdsimp-ud-dev.conllu").trees()
    config = "\n".join(["[tiny]", *(f"{name} = {value}" for name, value in SETTINGS.items())])
    inputs = {"config.ini": config, "train": to_conllu(trees[:-HELD_OUT]), "held": to_conllu(trees[-HELD_OUT:])}
    with TemporaryDirectory() as scratch:
        for name, text in inputs.items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        command = [str(program), "-I", "-m", "ddparser.run", *OPTIONS, f"--model_files={folder.resolve()}"]
        subprocess.run(command, cwd=scratch, check=True)


if __name__ == "__main__":
    try:
        train(Path(sys.argv[1]))
    except GcsaError as error:
        sys.exit(str(error))
