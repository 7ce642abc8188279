"""GCSA in one file: from labelled texts to a saved model, and from a text to its spans.

    python gcsa_from_scratch.py train --data DIR --lexicon FILE --out model.pt
    echo 别去赌场 | python gcsa_from_scratch.py detect --model model.pt

DIR holds train.jsonl, dev.jsonl and test.jsonl, with lines like this one:
    {"text": "别去赌场", "spans": [{"start": 2, "end": 4}]}

GCSA is a graph convolutional network (GCN) with self-attention. This is a
reconstruction of Liu, Yang and Yang (2021), with a probability for each word.
"""

import argparse
import json
import re
import sys
import warnings
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import spacy
import torch
import transformers
from spacy.tokens import Doc
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.utils import scatter, softmax

with warnings.catch_warnings(action="ignore"):  # jieba uses an outdated library
    import jieba

BERT, BERT_LAYERS, PARSER = "google-bert/bert-base-chinese", 8, "zh_core_web_sm"
WIDTH, DROPOUT = 128, 0.2
BATCH_SIZE, LEARNING_RATE, MOST_EPOCHS, PATIENCE = 16, 3e-3, 30, 5
THRESHOLDS = [step / 20 for step in range(1, 20)]
PASSAGE = re.compile(r"\S[^\r\n]{0,499}")  # a line, or as much of it as BERT can read
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


# 1. From a text to graphs. Nothing here is trained.


class Reader:
    def __init__(self, bert: str, use_parser: bool) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
        self.bert = transformers.AutoModel.from_pretrained(
            bert, num_hidden_layers=BERT_LAYERS
        ).to(DEVICE)
        self.nlp = spacy.load(PARSER, exclude=["ner"]) if use_parser else None
        labels = self.nlp.get_pipe("parser").labels if self.nlp else ()
        self.relations = ["<self>", "<chain>", *labels]

    @torch.no_grad()
    def tokens(self, texts: list[str]) -> Iterator[tuple[Tensor, Tensor]]:
        """For each text, its tokens' vectors and their (start, end) offsets."""
        for first in range(0, len(texts), BATCH_SIZE):
            batch = [lower(text) for text in texts[first : first + BATCH_SIZE]]
            inputs = self.tokenizer(
                batch, padding=True, return_offsets_mapping=True, return_tensors="pt"
            )
            offsets = inputs.pop("offset_mapping")
            vectors = self.bert(**inputs.to(DEVICE)).last_hidden_state.cpu()
            yield from zip(vectors, offsets, strict=True)

    def arcs(self, words: list[str]) -> list[tuple[int, int, str]]:
        """(head, dependent, relation). With no parser, a word hangs on the last one."""
        if self.nlp is None:
            return [(i - 1, i, "<chain>") for i in range(1, len(words))]
        doc = self.nlp(Doc(self.nlp.vocab, words=words))  # jieba's words, not spaCy's
        return [(word.head.i, word.i, word.dep_) for word in doc if word.head != word]

    def graphs(self, texts: list[str]) -> Iterator[Data]:
        for text, tokens in zip(map(lower, texts), self.tokens(texts), strict=True):
            words = [[a, b] for word, a, b in jieba.tokenize(text) if word.strip()]
            edges = [(i, i, 0) for i in range(len(words))]  # (source, target, relation)
            for head, word, relation in self.arcs([text[a:b] for a, b in words]):
                number = self.relations.index(relation)
                edges += [(head, word, number), (word, head, number)]
            table, x = torch.tensor(edges).T, pool(*tokens, words)
            yield Data(x, table[:2], edge_type=table[2], words=torch.tensor(words))


def pool(vectors: Tensor, offsets: Tensor, words: list[list[int]]) -> Tensor:
    """[words, size]: for each word, the mean of the tokens that overlap it."""
    start, end = torch.tensor(words).T
    overlap = (offsets[:, 0] < end[:, None]) & (start[:, None] < offsets[:, 1])
    return overlap / overlap.sum(dim=1, keepdim=True).clamp(min=1) @ vectors


def lower(text: str) -> str:
    """BERT knows no capitals. The length must not change, or the offsets would."""
    return "".join(character.lower()[0] for character in text)


def read_split(path: Path, reader: Reader) -> list[Data]:
    """A graph for each passage. A word's target `y` is 1 if half of it is labelled."""
    passages = []
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            is_labelled = torch.zeros(len(row["text"]))
            for span in row["spans"]:
                is_labelled[range(span["start"], span["end"])] = 1
        except (ValueError, LookupError, TypeError) as error:
            sys.exit(f"{path}, line {number}, is not a text with its spans: {error!r}")
        found = PASSAGE.finditer(row["text"])
        passages += [(match[0], is_labelled[match.start() :]) for match in found]
    passages.sort(key=lambda passage: len(passage[0]))  # so that BERT pads little
    graphs = list(reader.graphs([text for text, _ in passages]))
    for graph, (_, is_labelled) in zip(graphs, passages, strict=True):
        graph.labelled = torch.stack([is_labelled[a:b].sum() for a, b in graph.words])
        graph.length = graph.words[:, 1] - graph.words[:, 0]
        graph.y = (2 * graph.labelled >= graph.length).float()
    if not any(graph.y.any() for graph in graphs):
        sys.exit(f"{path} has no labelled word")
    return graphs


# 2. The network.


class WeightedGCN(nn.Module):
    """g_i = ReLU(Σ_n α_in W x_n + b), over word i and its neighbours n in the tree."""

    def __init__(self, in_size: int, out_size: int, relations: int) -> None:
        super().__init__()
        self.linear = nn.Linear(in_size, out_size, bias=False)  # W
        self.bias = nn.Parameter(torch.zeros(out_size))  # b
        self.log_weights = nn.Parameter(torch.zeros(relations))

    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> Tensor:
        source, target = edge_index
        alpha = softmax(self.log_weights[edge_type], target)  # sums to 1 for each word
        messages = alpha[:, None] * self.linear(x)[source]
        return torch.relu(scatter(messages, target, dim=0, dim_size=len(x)) + self.bias)

    def alone(self, x: Tensor) -> Tensor:
        """An entry of the lexicon is a graph of one node, so its α is 1."""
        return torch.relu(self.linear(x) + self.bias)


class Attention(nn.Module):
    """r_i = Σ_j a_ij k_j, where a_i = softmax_j(v · [k_j; h_i ⊙ k_j])."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.v_1 = nn.Parameter(torch.zeros(size))
        self.v_2 = nn.Parameter(torch.full((size,), size**-0.5))

    def forward(self, h: Tensor, keys: Tensor) -> Tensor:
        scores = keys @ self.v_1 + (h * self.v_2) @ keys.T  # [words, entries]
        return scores.softmax(dim=1) @ keys


class GCSA(nn.Module):
    """One logit a word, from its vector, its neighbours and the entries most like it."""

    def __init__(self, size: int, relations: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(DROPOUT)
        self.gcn = WeightedGCN(size, WIDTH, relations)
        self.attention = Attention(size + WIDTH)
        self.output = nn.Linear(3 * (size + WIDTH), 1)
        nn.init.constant_(self.output.bias, -3)  # few words are sensitive

    def forward(self, batch: Data, entries: Tensor) -> Tensor:
        x = self.dropout(batch.x)
        h = torch.cat([x, self.gcn(x, batch.edge_index, batch.edge_type)], dim=1)
        keys = torch.cat([entries, self.gcn.alone(entries)], dim=1)
        r = self.attention(h, keys)
        return self.output(torch.cat([h, r, h * r], dim=1)).squeeze(1)


# 3. Training.


@torch.no_grad()
def f1_by_threshold(
    network: nn.Module, graphs: list[Data], entries: Tensor
) -> dict[float, float]:
    """F1 over characters, so that it does not depend on how a text is cut."""
    network.eval()
    batches = DataLoader(graphs, BATCH_SIZE)
    p = torch.cat([network(b.to(DEVICE), entries).sigmoid().cpu() for b in batches])
    labelled = torch.cat([graph.labelled for graph in graphs])
    length = torch.cat([graph.length for graph in graphs])
    return {
        t: float(2 * labelled[p >= t].sum() / (labelled.sum() + length[p >= t].sum()))
        for t in THRESHOLDS
    }


def fit(
    network: nn.Module, train: list[Data], dev: list[Data], entries: Tensor
) -> None:
    """Train until dev stops improving, and end with the weights of the best epoch."""
    optimizer = torch.optim.AdamW(network.parameters(), lr=LEARNING_RATE)
    best_f1, best_epoch = -1.0, 0
    for epoch in range(1, MOST_EPOCHS + 1):
        network.train()
        for batch in DataLoader(train, BATCH_SIZE, shuffle=True):
            logits = network(batch.to(DEVICE), entries)
            loss = nn.functional.binary_cross_entropy_with_logits(logits, batch.y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        f1 = max(f1_by_threshold(network, dev, entries).values())
        print(f"epoch {epoch}: dev F1 {f1:.3f}", flush=True)
        if f1 > best_f1:
            best_f1, best_epoch, best = f1, epoch, deepcopy(network.state_dict())
        elif epoch - best_epoch == PATIENCE:
            break
    network.load_state_dict(best)


def train(data: Path, lexicon: Path, out: Path, bert: str, seed: int) -> None:
    if out.exists():
        sys.exit(f"{out} exists; delete it, or give another --out")
    cells = re.findall(r"^[^\t,\n]*", lexicon.read_text("utf-8-sig"), re.MULTILINE)
    if not (words := [cell.strip() for cell in cells if cell.strip()]):
        sys.exit(f"{lexicon} has no entries")
    if not (use_parser := spacy.util.is_package(PARSER)):
        print(f"With no parser, trees are chains. Run: spacy download {PARSER}")
    out.parent.mkdir(parents=True, exist_ok=True)

    reader = Reader(bert, use_parser)
    whole = [pool(*tokens, [[0, 500]]) for tokens in reader.tokens(words)]
    entries, graphs = torch.cat(whole).to(DEVICE), {}
    for split in ("train", "dev", "test"):
        print(f"reading {split}.jsonl", flush=True)
        graphs[split] = read_split(data / f"{split}.jsonl", reader)

    torch.manual_seed(seed)
    network = GCSA(entries.shape[1], len(reader.relations)).to(DEVICE)
    fit(network, graphs["train"], graphs["dev"], entries)
    on_dev = f1_by_threshold(network, graphs["dev"], entries)
    threshold = max(on_dev, key=lambda t: on_dev[t])
    model = {"weights": network.state_dict(), "entries": entries}
    model |= {"threshold": threshold, "bert": bert, "use_parser": use_parser}
    torch.save(model, out)
    on_test = f1_by_threshold(network, graphs["test"], entries)
    print(f"saved {out}, with the threshold {threshold}")
    print(f"test F1 {on_test[threshold]:.3f}")


# 4. Detecting.


@torch.no_grad()
def detect(model: Path) -> None:
    saved = torch.load(model, map_location=DEVICE)
    reader, entries = Reader(saved["bert"], saved["use_parser"]), saved["entries"]
    network = GCSA(entries.shape[1], len(reader.relations)).to(DEVICE).eval()
    network.load_state_dict(saved["weights"])
    for line in sys.stdin.buffer:
        text, spans = line.decode("utf-8-sig").rstrip("\r\n"), []
        for passage in PASSAGE.finditer(text):
            graph = next(reader.graphs([passage[0]])).to(DEVICE)
            flagged = network(graph, entries).sigmoid() >= saved["threshold"]
            for start, end in (graph.words[flagged] + passage.start()).tolist():
                if spans and spans[-1]["end"] == start:  # words that touch are joined
                    spans[-1]["end"] = end
                else:
                    spans.append({"start": start, "end": end})
        result = json.dumps({"text": text, "spans": spans}, ensure_ascii=False)
        print(result, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="GCSA in one file.")
    commands = parser.add_subparsers(required=True)
    training = commands.add_parser("train", help="train, save and test a model")
    training.add_argument("--data", type=Path, required=True, help="a folder")
    training.add_argument("--lexicon", type=Path, required=True, help="an entry a line")
    training.add_argument("--out", type=Path, required=True, help="the file to write")
    training.add_argument("--bert", default=BERT, help="a model's name, or its folder")
    training.add_argument("--seed", type=int, default=0)
    training.set_defaults(command=train)
    detecting = commands.add_parser("detect", help="find spans in each line of stdin")
    detecting.add_argument("--model", type=Path, required=True)
    detecting.set_defaults(command=detect)
    options = vars(parser.parse_args())

    sys.stdout.reconfigure(encoding="utf-8")
    jieba.setLogLevel("WARNING")
    transformers.logging.set_verbosity_error()  # BERT's top layers are meant to go unused
    try:
        options.pop("command")(**options)
    except UnicodeDecodeError as error:
        sys.exit(f"The input that begins {error.object[:30]!r} is not in UTF-8.")
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
