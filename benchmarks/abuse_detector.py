"""The figures of the model card, for the detector that `gcsa train` makes: python -m benchmarks.abuse_detector

It rewrites data/results/detector.csv. No verdict rests on these. A run that was stopped goes on where it left off.
"""

from gcsa_lite.reproduction import Study, run_benchmark, run_detector, run_parsers, save_results
from gcsa_lite.resources import BUNDLED_DATA

if __name__ == "__main__":
    study = Study("cpu", "runs/abuse-detector")
    for run in (run_benchmark, run_detector, run_parsers):
        run(study)
    results = save_results(study)
    # The other methods on the benchmark are there only to be compared with, and cpu.csv has their rows.
    own = results[(results.experiment != "benchmark") | results.method.str.contains("detector")]
    own.to_csv(BUNDLED_DATA / "results" / "detector.csv", index=False, lineterminator="\n")
