"""A whole model: text ─features→ graph ─networks→ logits ─output rule→ scores ─decode→ spans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from gcsa_lite.model.decoding import ScoredSpan, decode, detection
from gcsa_lite.model.features import Features
from gcsa_lite.model.graph import TextGraph, collate
from gcsa_lite.model.layers import line_maximum
from gcsa_lite.model.networks import Method, checked_logits
from gcsa_lite.model.passages import Passage
from gcsa_lite.progress import batches_of, progress
from gcsa_lite.text.spans import Detection, Found, Judgement, Span, outside
from gcsa_lite.text.trees import Parse

# Token vectors take 3 kB each, so only about this many are held at a time.
_BATCH_CHARACTERS = 8192
_BATCH_GRAPHS = 16


@dataclass(repr=False)
class Model:
    """Several `networks` make an ensemble, in which each has its share of the `votes`. `data` names what it learnt.

    Once a line has a flagged word, its other words need only `second_word` times the threshold. That finds more
    words in hostile lines, and cannot raise an alarm in a line that had none.
    """

    features: Features
    method: Method
    networks: nn.ModuleList
    threshold: float | None = None
    votes: Sequence[float] = (1.0,)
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
            for number, part in zip(numbers, self._vote(batch).cpu().split(batch.ptr.diff().tolist()), strict=True):
                scores[number] = part.tolist()
        return scores

    def spans(self, parse: Parse, scores: Sequence[float], allowed: Sequence[Span] = ()) -> list[ScoredSpan]:
        # An entry added after training is the user's policy, which the networks may not veto.
        return decode(parse, scores, self.threshold, allowed, self.features.added_matches(parse))

    def _vote(self, batch: TextGraph) -> Tensor:
        logits = [checked_logits(network, batch, self.features.entry_vectors) for network in self.networks]
        ballots = torch.stack([self.method.rule.probabilities(ballot, batch) for ballot in logits])
        p = ballots.new_tensor(self.votes) @ ballots / sum(self.votes)
        return torch.minimum(p / self.second_word, line_maximum(p, batch)[batch.line]).clamp_max(1)
