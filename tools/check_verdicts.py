"""Fail if one of a run's verdicts is the opposite of the committed run's. Any other change is only printed.

Usage: python tools/check_verdicts.py runs/cpu/results.csv
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from gcsa_lite.reproduction.claims import are_opposite, verdict_table
from gcsa_lite.reproduction.results import read_results, recorded_results


def passes(results: pd.DataFrame) -> bool:
    pairs = list(zip(verdict_table(recorded_results()).itertuples(), verdict_table(results).itertuples(), strict=True))
    for old, new in pairs:
        if old.verdict != new.verdict:
            print(f"{old.Index} was {old.verdict}, and is now {new.verdict}.\n  was: {old.why}\n  now: {new.why}")
    return not any(are_opposite(old.verdict, new.verdict) for old, new in pairs)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description="Fail if a verdict has turned into its opposite.")
    arguments.add_argument("results", type=Path, help="the run's results.csv")
    if not passes(read_results(arguments.parse_args().results)):
        sys.exit("A verdict has turned into its opposite.")
    print("No verdict has turned into its opposite.")
