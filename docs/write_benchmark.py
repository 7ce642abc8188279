"""Writes the benchmark for gcsa_from_scratch.py, which then trains for about 20 minutes on one core:

python gcsa_from_scratch.py train --data benchmark --lexicon benchmark/lexicon.txt --out model.pt
"""

import json
from pathlib import Path

from gcsa_lite.training import load_dataset

dataset, folder = load_dataset("toxirewrite"), Path("benchmark")
folder.mkdir(exist_ok=True)
(folder / "lexicon.txt").write_text("\n".join(dataset.lexicon), encoding="utf-8")
for split in ("train", "dev", "test"):
    with (folder / f"{split}.jsonl").open("w") as file:
        for document in getattr(dataset, split):
            spans = [{"start": span.start, "end": span.end} for span in document.spans]
            print(json.dumps({"text": document.text, "spans": spans}), file=file)
