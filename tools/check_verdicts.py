"""Fail if a run's verdicts differ from the committed run's.

Usage: python tools/check_verdicts.py runs/cpu/results.csv
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from gcsa_lite.reproduction.results import findings, read_results, recorded_results


def changes(results: pd.DataFrame) -> list[str]:
    pairs = zip(findings(recorded_results()).itertuples(), findings(results).itertuples(), strict=True)
    return [
        f"{old.claim}, {old.part}: was {old.verdict}, and is now {new.verdict}.\n  was: {old.why}\n  now: {new.why}"
        for old, new in pairs
        if old.verdict != new.verdict
    ]


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description="Fail if a run's verdicts differ from the committed run's.")
    arguments.add_argument("results", type=Path, help="the run's results.csv")
    if changed := changes(read_results(arguments.parse_args().results)):
        sys.exit("\n".join(changed))
    print("No verdict has changed.")
