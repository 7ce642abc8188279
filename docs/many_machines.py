"""Gives each file of comments/ to a worker of Dask, and writes the flagged texts' ids to flagged/.

It needs `pip install distributed`. For a cluster, give `Client` only the scheduler's address. Every machine needs
gcsa-lite, and must see the two folders and any model at the same paths.
"""

import json
from pathlib import Path

from distributed import Client

from gcsa_lite import Detector
from gcsa_lite.files import read_texts


def scan(path: Path, detector: Detector, out: Path) -> None:
    documents = read_texts(path)
    found = detector.detect(document.text for document in documents)
    with (out / f"{path.stem}.jsonl").open("w", encoding="utf-8") as file:
        for document, spans in zip(documents, found, strict=True):
            if spans:
                print(json.dumps({"id": document.id, "words": [span.text for span in spans]}), file=file)


if __name__ == "__main__":
    detector = Detector.from_lexicon(["赌场", "骗子"])  # or Detector.load("model")
    paths, out = list(Path("comments").resolve().iterdir()), Path("flagged").resolve()
    out.mkdir(exist_ok=True)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        client.gather(client.map(scan, paths, detector=detector, out=out))
