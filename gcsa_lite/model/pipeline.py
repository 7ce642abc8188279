"""A whole model, from a text to its spans, and its way into a model folder and out of it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor, nn

from gcsa_lite.errors import GcsaError, explained, log
from gcsa_lite.model.decoding import ScoredSpan, decode, detection
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import FeatureConfig, Features, TextGraph, collate
from gcsa_lite.model.folder import CONFIG, SavedModel, write_folder
from gcsa_lite.model.layers import line_maximum
from gcsa_lite.model.networks import METHODS, Method, checked_logits, variant
from gcsa_lite.model.passages import Passage
from gcsa_lite.progress import batches_of, progress
from gcsa_lite.text.parsing import Parse, load_parser
from gcsa_lite.text.spans import Detection, Found, Judgement, Span, outside
from gcsa_lite.text.words import Lexicon

# Token vectors take 3 kB each, so only about this many are held at a time.
_BATCH_CHARACTERS = 8192
_BATCH_GRAPHS = 16


@dataclass(repr=False)
class Model:
    """text ─features→ graph ─network→ logits ─output rule→ scores ─decode→ spans. `data` names what it learnt.

    Once a line has a flagged word, its other words need only `second_word` times the threshold. That finds more
    words in hostile lines, and cannot raise an alarm in a line that had none.
    """

    features: Features
    method: Method
    networks: nn.ModuleList  # just one, except in an ensemble of an earlier format
    threshold: float | None = None
    second_word: float = 1.0
    data: str = ""
    # With these, a `Detector` can search by a model that was never saved.
    lexicon = property(lambda self: self.features.lexicon)
    trained_on = property(lambda self: self.data)
    description = property(lambda self: f"a network trained on {self.data}")

    def detect(self, texts: Sequence[str], allowed: Found = (), cache: bool = False) -> list[list[Detection]]:
        """`allowed` has each text's spans in which nothing is flagged."""
        return [judgement.spans for judgement in self.judge(texts, allowed, cache)]

    def judge(self, texts: Sequence[str], allowed: Found = (), cache: bool = False) -> list[Judgement]:
        """What users search is theirs, so its vectors are left on disk only with `cache`."""
        passages, judged = self.features.passages(texts, allowed), list[Judgement]()
        batches = list(batches_of(passages.distinct, lambda passage: len(passage.text), _BATCH_CHARACTERS))
        for batch in progress(batches, "reading"):
            judged += self.judge_passages(batch, cache)
        return passages.judgements(judged)

    def judge_passages(self, passages: Sequence[Passage], cache: bool) -> Iterator[Judgement]:
        parses = self.features.parser.parse([passage.text for passage in passages])
        graphs = self.features.graphs(parses, cache)
        for passage, parse, graph, scores in zip(passages, parses, graphs, self.scores(graphs), strict=True):
            spans = self.spans(parse, scores, passage.allowed)
            free = set(outside(parse.words, passage.allowed))
            of_words = [score for word, score in zip(parse.words, scores, strict=True) if word in free]
            highest = max([span.score for span in spans] or of_words, default=0.0)
            matches = outside(self.features.hits.spelling.find_all(parse.text), passage.allowed) if spans else []
            similar, lexicon = partial(self.features.most_similar_entry, graph.x), self.features.lexicon
            yield Judgement([detection(span, parse.text, matches, lexicon, similar) for span in spans], highest)

    @torch.no_grad()
    def scores(self, graphs: Sequence[TextGraph]) -> list[list[float]]:
        """The score of each word of each graph."""
        self.networks.eval()
        scores: list[list[float]] = [[] for _ in graphs]
        by_size = sorted((n for n, graph in enumerate(graphs) if graph.num_nodes), key=lambda n: graphs[n].num_nodes)
        for start in progress(range(0, len(by_size), _BATCH_GRAPHS), "scoring"):
            numbers = by_size[start : start + _BATCH_GRAPHS]
            batch = collate([graphs[number] for number in numbers]).to(self.features.encoder.device)
            p = self.probabilities(batch)
            raised = torch.minimum(p / self.second_word, line_maximum(p, batch)[batch.line]).clamp_max(1)
            for number, part in zip(numbers, raised.cpu().split(batch.ptr.diff().tolist()), strict=True):
                scores[number] = part.tolist()
        return scores

    def spans(self, parse: Parse, scores: Sequence[float], allowed: Sequence[Span] = ()) -> list[ScoredSpan]:
        # An entry added after training is the user's policy, which the networks may not veto.
        return decode(parse, scores, self.threshold, allowed, self.features.added_matches(parse))

    def probabilities(self, batch: TextGraph, member: int = 0) -> Tensor:
        logits = checked_logits(self.networks[member], batch, self.features.entry_vectors)
        return self.method.rule.probabilities(logits, batch)


def save_model(model: Model, folder: str | Path) -> None:
    features = model.features
    if not model.method.is_built_in:
        raise GcsaError("a model folder holds no code, so only a built-in method can be saved in one")
    same_network = [name for name, method in METHODS.items() if method.network is model.method.network]
    keys = {
        "data": model.data,
        "method": next((name for name in same_network if METHODS[name] == model.method), same_network[0]),
        "options": dict(model.method.options),
        "output": model.method.rule.name,
        "threshold": model.threshold,
        "votes": [1.0],
        "second_word": model.second_word,
        **encoder_keys(features.encoder),
        "parser": features.parser.name,
        **asdict(features.config),
    }
    write_folder(Path(folder), keys, features.lexicon, save(model.networks.state_dict()))


def open_model(saved: SavedModel, lexicon: Lexicon, parser: str = "auto", device: str = "auto") -> Model:
    """Any `parser` but `auto` replaces the saved one."""
    config, features = saved.config, open_features(saved, lexicon, parser, device)
    with explained(f"{saved.folder / CONFIG}: its method and options make no network", GcsaError, TypeError):
        # Only the saved options count, since a method's defaults may have changed.
        method = variant(variant(config.method).network, config.output, **config.options)
        networks = nn.ModuleList([method.new_network(features)])
    for _ in config.votes[1:]:  # only the first member of an ensemble fine-tunes the encoder
        networks.append(method.network(features.encoder.size, len(config.relations), **config.options))
    saved.check_weights({name: weight.cpu().numpy() for name, weight in networks.state_dict().items()})
    networks.load_state_dict({name: torch.tensor(weight) for name, weight in saved.weights.items()})
    networks.to(features.encoder.device)
    return Model(features, method, networks, config.threshold, config.second_word, config.data)


def encoder_keys(encoder: Encoder) -> dict[str, str | int]:
    return {
        "encoder": encoder.name,
        "encoder_fingerprint": encoder.fingerprint,
        "frozen_layers": encoder.layers,
        "window": encoder.window,
        "margin": encoder.margin,
    }


def open_encoder(saved: SavedModel, device: str) -> Encoder:
    config, encoder = saved.config, Encoder(saved.config.encoder, saved.config.frozen_layers, device)
    if encoder.fingerprint != config.encoder_fingerprint:
        raise GcsaError(f"the weights of {encoder.name} are not those that {saved.folder} was trained on")
    encoder.window, encoder.margin = config.window, config.margin
    return encoder


def open_features(saved: SavedModel, lexicon: Lexicon, parser: str, device: str) -> Features:
    config, encoder = saved.config, open_encoder(saved, device)
    feature_config = FeatureConfig(**{field.name: getattr(config, field.name) for field in fields(FeatureConfig)})
    chosen = load_parser(config.parser if parser == "auto" else parser)
    # The bundled trees are spaCy's, and they give their own warning on other text.
    if chosen.name != config.parser and {chosen.name, config.parser} != {"spacy", "bundled"}:
        log.warning(
            f"This model was trained with the parser {config.parser}, not {chosen.name}. Their trees and relation "
            "labels differ, so its scores may too. Train it with this parser, or use its own."
        )
    return Features(feature_config, encoder, chosen, lexicon)
