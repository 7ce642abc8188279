"""Usage: python -m tools.make_demo

Writes data/demo.json, the vectors and weights on which the site's home page runs `gcsa-fewshot`, and the README's
picture. To keep the file small, each vector is rounded to 8 bits, and the pile has only its most useful words.
"""

import json
import tomllib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch_geometric.utils import scatter

from gcsa_lite.course.charts import BLUE, GREY, ORANGE, PALE_BLUE, canvas, use_course_style
from gcsa_lite.course.diagrams import draw_node
from gcsa_lite.language import CHINESE, ENGLISH
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.few_shot import Keys, Words, load_network
from gcsa_lite.model.kinds import NEIGHBOURS, found_uses, learn_keys, own_sentences, read_pile
from gcsa_lite.resources import BUNDLED_DATA, DOCS
from gcsa_lite.text.words import segment

DEMO = BUNDLED_DATA / "demo.json"
PILE_WORDS_A_LIST = 55
CUT = -1.0  # the page has no texts in which to leave entries out, so one cut, chosen by eye, serves every list


def packed(vector: Tensor) -> str:
    return b64encode(
        (127 * vector / vector.abs().max().clamp_min(1e-9)).round().to(torch.int8).numpy().tobytes()
    ).decode()


def unpacked(vectors: Sequence[str]) -> Tensor:
    return normalize(
        torch.stack([torch.frombuffer(bytearray(b64decode(v)), dtype=torch.int8) for v in vectors]).float()
    )


def demo_data() -> dict[str, Any]:
    source = tomllib.loads((BUNDLED_DATA / "examples" / "demo.toml").read_text(encoding="utf-8"))
    pile = read_pile(own_sentences(), Encoder())
    forms = {form: number for number, form in enumerate(dict.fromkeys(pile.words.forms))}
    form_of = torch.tensor([forms[form] for form in pile.words.forms])
    sums, counts, entries, useful = scatter(pile.words.vectors, form_of), form_of.bincount(), [], set()
    for name, glosses in source["lists"].items():
        uses = found_uses(list(glosses), pile.words.texts)
        keys = learn_keys(list(glosses), pile, {form: uses[form] for form in glosses})[1].entries
        useful |= set((sums @ keys[:, 0].mean(dim=0) / (counts + 1)).topk(PILE_WORDS_A_LIST).indices.tolist())
        for form, views in zip(glosses, keys, strict=True):
            entries.append({"form": form, "list": name, "keys": list(map(packed, views))})
    sentences = []
    for text, gloss in source["sentences"].items():
        read = pile.read([text])
        rows = zip([word.of(text) for word in read.spans[0]], read.vectors, read.facts.tolist(), strict=True)
        words = [{"form": form, "vector": packed(vector), "facts": facts} for form, vector, facts in rows]
        sentences.append({"text": text, "gloss": gloss, "words": words})
    # A word's likeness is its `weight` times the cosine of its mean vector.
    weights = (sums.norm(dim=1) / (counts + 1)).tolist()
    others = [{"form": f, "vector": packed(sums[n]), "weight": weights[n]} for f, n in forms.items() if n in useful]
    network = {name: weight.tolist() for name, weight in load_network().state_dict().items()}
    data = {"cut": CUT, "entries": entries, "sentences": sentences, "pile": others, "network": network}
    data["glosses"] = source["words"] | {form: gloss for row in source["lists"].values() for form, gloss in row.items()}
    return json.loads(json.dumps(data), parse_float=lambda number: round(float(number), 5))


def logits(data: dict[str, Any], listed: Sequence[str]) -> Tensor:
    """The package's, for each word of the sentences, from the stored vectors. The page must give the same."""
    texts = [sentence["text"] for sentence in data["sentences"]]
    vectors = unpacked([word["vector"] for sentence in data["sentences"] for word in sentence["words"]])
    keys = torch.stack([unpacked(entry["keys"]) for entry in data["entries"] if entry["form"] in listed])
    unlisted = [word for word in data["pile"] if word["form"] not in listed]
    near, weights = unpacked([word["vector"] for word in unlisted]), torch.tensor([word["weight"] for word in unlisted])
    best = (weights * (near @ normalize(keys[:, 0].mean(dim=0), dim=0))).topk(min(NEIGHBOURS, len(near)))
    words = Words(texts, list(map(segment, texts)), vectors)
    return load_network().logits(words, Keys(keys, near[best.indices], best.values))


def draw_method(data: dict[str, Any], language: str) -> None:
    """The list of spoilt food, on the sentence about the milk."""
    entries = [entry for entry in data["entries"] if entry["list"] == "spoilt food"]
    first, sentence = len(data["sentences"][0]["words"]), data["sentences"][1]
    words, is_english = sentence["words"], language == ENGLISH
    scores = (logits(data, [entry["form"] for entry in entries])[first:][: len(words)] - data["cut"]).sigmoid()
    best = int(scores.argmax())
    cosines = unpacked([entry["keys"][0] for entry in entries]) @ unpacked([words[best]["vector"]])[0]

    def glossed(form: str) -> str:
        return f"{form}\n{data['glosses'][form]}" if is_english else form

    title = (
        "No entry is in the sentence, but one word is like several of them"
        if is_english
        else "句中没有词条，却有一个词与好几个词条都很像"
    )
    axes = canvas(8, 3.3, title)
    axes.set(xlim=(-1.6, len(words) - 0.4), ylim=(-1.0, 2.5))
    labels = (
        ("your list", "cosine", "a sentence", "score") if is_english else ("你的词库", "余弦相似度", "句子", "得分")
    )
    for label, height in zip(labels, (2, 1.3, 0, -0.52), strict=True):
        axes.text(-1.6, height, label, va="center", color=BLUE)
    for number, (entry, cosine) in enumerate(zip(entries, cosines.tolist(), strict=True)):
        place = 0.3 + number * (len(words) - 1.6) / (len(entries) - 1)
        draw_node(axes, (place, 2), glossed(entry["form"]), False, "round", 10)
        axes.plot([place, best], [1.7, 0.2], color=ORANGE, linewidth=8 * max(cosine, 0.02), alpha=0.7)
        box = {"facecolor": "white", "edgecolor": PALE_BLUE, "boxstyle": "round"}
        axes.text(place + (best - place) * 0.27, 1.3, f"{cosine:.2f}", ha="center", va="center", size=9, bbox=box)
    for place, (word, score) in enumerate(zip(words, scores.tolist(), strict=True)):
        draw_node(axes, (place, 0), glossed(word["form"]) if place == best else word["form"], score >= 0.5, "round")
        axes.text(place, -0.52, f"{score:.2f}", ha="center", va="center", size=9)
    axes.text(-0.3, -0.85, sentence["gloss"] * is_english, va="center", color=GREY)


if __name__ == "__main__":
    DEMO.write_text(json.dumps(made := demo_data(), ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
    use_course_style()
    for each, folder in ((ENGLISH, DOCS), (CHINESE, DOCS / CHINESE)):
        draw_method(made, each)
        plt.savefig(folder / "method.png")
