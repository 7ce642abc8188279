"""Lookup beside two libraries, and how long it takes to load and to start."""

import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import ahocorasick
from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from benchmarks.report import Row
from benchmarks.timing import median_seconds
from gcsa_lite import Detector
from gcsa_lite.files import read_lexicon
from gcsa_lite.resources import fetch

LARGE_LEXICON = 100_000


def measure() -> Iterator[Row]:
    entries, articles = _inputs()
    speeds = _speeds(entries, articles)
    for peer in ("pyahocorasick", "ahocorasick-rs", "ahocorasick-rs, set to build a DFA"):
        yield _row("lookup", speeds, peer)
    yield from _loading("".join(articles))


def measure_again(job: str) -> Row:
    return _row(job, _speeds(*_inputs()), "ahocorasick-rs")


def _inputs() -> tuple[list[str], list[str]]:
    articles = [path.read_text(encoding="utf-8") for path in sorted(fetch("thucnews").rglob("*.txt"))]
    entries = sorted(
        {line.strip() for line in (fetch("sexhatelex") / "SexHateLex.txt").read_text("utf-8-sig").split("\n")} - {""}
    )
    return entries, articles


def _row(job: str, speeds: dict[str, float], peer: str) -> Row:
    detail = f"{speeds['ours']:.1f} against {speeds[peer]:.1f} million characters a second"
    return Row(f"{job}, beside {peer}", f"{speeds['ours'] / speeds[peer]:.2f}×", detail)


def _speeds(entries: list[str], articles: list[str]) -> dict[str, float]:
    ours, in_c = Detector.from_lexicon(entries), ahocorasick.Automaton()
    for entry in entries:
        in_c.add_word(entry, entry)
    in_c.make_automaton()
    in_rust = AhoCorasick(entries, MatchKind.LeftmostLongest)
    as_table = AhoCorasick(entries, MatchKind.LeftmostLongest, implementation=Implementation.DFA)
    jobs = {
        "ours": lambda: ours.detect(articles),
        "pyahocorasick": lambda: [list(in_c.iter(article)) for article in articles],
        "ahocorasick-rs": lambda: [in_rust.find_matches_as_indexes(article) for article in articles],
        "ahocorasick-rs, set to build a DFA": lambda: [as_table.find_matches_as_indexes(text) for text in articles],
    }
    millions = sum(map(len, articles)) / 1e6
    return {name: millions / time for name, time in median_seconds(jobs, rounds=15).items()}


def _loading(news: str) -> Iterator[Row]:
    rng, entries = random.Random(0), set[str]()
    while len(entries) < LARGE_LEXICON:
        start = rng.randrange(len(news))
        if (piece := news[start : start + rng.randint(2, 8)]).isalpha():
            entries.add(piece)
    command = [sys.executable, "-m", "gcsa_lite", "detect"]
    with TemporaryDirectory() as folder:
        path = Path(folder, "lexicon.tsv")
        path.write_text("".join(f"{entry}\tnews\n" for entry in sorted(entries)), encoding="utf-8")
        jobs = {
            "load": lambda: Detector.from_lexicon(read_lexicon(path)).detect(["别去赌场"]),
            "start": lambda: subprocess.run(command, input="别去赌场".encode(), capture_output=True, check=True),
        }
        times = median_seconds(jobs, rounds=5)
    yield Row(f"loading {LARGE_LEXICON:,} entries", f"{times['load']:.2f} s", "from the file to the first answer")
    yield Row("one lookup from the command line", f"{times['start']:.2f} s", "from start to exit")
