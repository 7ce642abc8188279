"""The subcommands of `gcsa`, and the options that they share. Each imports its heavy parts itself, to start quickly."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

from gcsa_lite.language import Language

app = Typer(
    help="Find sensitive words in Chinese text, and learn how it is done.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Device = Annotated[Literal["auto", "cpu", "cuda", "mps"], Option(help="auto is CUDA if there is one, else the CPU.")]
Parser = Annotated[str, Option(help="auto, spacy, ddparser, chain, bundled, or a .conllu file of trees.")]
Encoder = Annotated[str, Option(help="A Hugging Face encoder, by name or folder.")]
Edition = Annotated[Language, Option(help="en for English, or zh for simplified Chinese.")]
Source = Annotated[Path | None, Option(help="A folder of your own master notebooks. Default: the course's.")]
LexiconFile = Annotated[Path | None, Option(help="One entry a line, optionally with a tab or comma and a category.")]
LexiconEncoding = Annotated[str | None, Option(help="The word lists' encoding, if not UTF-8, UTF-16, GBK or Big5.")]
LiteralLexicon = Annotated[
    bool, Option("--literal-lexicon", help="Each line of a word list is one entry, as it stands.")
]
AddedLexicon = Annotated[Path | None, Option(help="More entries, besides the model's or those of --lexicon.")]
AllowFile = Annotated[Path | None, Option(help="Phrases inside which nothing is flagged, one a line.")]
ModelFolder = Annotated[Path | None, Option(help="A folder from gcsa train. Without one, this is lookup.")]
Threshold = Annotated[float | None, Option(min=0, max=1, help="The score that flags. Default: the model's own.")]
Pinyin = Annotated[bool, Option("--pinyin", help="Lookup also finds entries in pinyin and homophones.")]
Column = Annotated[str | None, Option(help="The column or field that holds the text. Default: text.")]
LabelColumn = Annotated[str | None, Option(help="The one that holds 1, 0 or nothing. Default: label.")]
Encoding = Annotated[str | None, Option(help="The texts' encoding, if not UTF-8, UTF-16, GBK or Big5.")]
Graphemes = Annotated[bool, Option("--graphemes", help="The doccano project counted grapheme clusters.")]
OutFile = Annotated[Path | None, Option(help="The file to write. Default: print.")]
