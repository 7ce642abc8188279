"""The experiments behind the verdicts. The paper's layers and their rivals get the same inputs, texts and tuning."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from more_itertools import map_reduce

from gcsa_lite.model.encoder import StaticEncoder
from gcsa_lite.reproduction import counting
from gcsa_lite.reproduction.counting import Counts, Measures
from gcsa_lite.reproduction.protocol import LEXICON_SHARES, RATES, THIN, UNTRAINED_RULE, exact_lookup, runs_of
from gcsa_lite.reproduction.runs import Run, Study, Task, Test, benchmark_task, run_all
from gcsa_lite.reproduction.trials import three_splits
from gcsa_lite.resources import sha256
from gcsa_lite.text.parsing import SAMPLE_TREES, Parse, Parser, Treebank, gold_trees
from gcsa_lite.text.spans import Document, Found, end_to_end
from gcsa_lite.text.words import Lexicon, lines, sentences
from gcsa_lite.training.datasets import Dataset, Twins, lexicon_from_labels
from gcsa_lite.training.models import fingerprint
from gcsa_lite.training.settings import RATE

CUE = "赌"
_FEWEST_WORDS, _CONTROL_EPOCHS = 5, 10
_ORDERS = 20  # of dropping entries, for each fold and seed
_READERS = ("fss-gcn with lookup", "gcsa-sigmoid", "tpc-gcn with lookup")  # of the lexicon


def run_same_inputs(study: Study) -> None:
    """Cross-validation: each text is tested once for each seed, by a network that learnt from the other folds."""
    tasks, seeds, runs = _fold_tasks(study), study.sizes.seeds, list[Run]()
    rates = _best_rates(study, tasks[0])
    for task in tasks:
        # The slowest come first, so that the workers finish at about the same time.
        runs += runs_of("same inputs", task, seeds, ["fss-gcn", *_READERS, "tpc-gcn"])
        runs += runs_of("same inputs", task, seeds[:1], [UNTRAINED_RULE, "linear"])
        runs += runs_of("same inputs", _with_share(task, THIN, order=task.fold), seeds, _READERS)
        for share in LEXICON_SHARES:
            study.measures |= _dfa_in_many_orders(task, share, seeds)
    study.run(replace(run, rate=rates.get(run.name.removesuffix(" with lookup"), RATE)) for run in runs)


def _dfa_in_many_orders(task: Task, share: float, seeds: Sequence[int]) -> Measures:
    """A few entries make most of the DFA's hits, so its score turns on which are dropped. Each seed pools orders."""
    result = Measures()
    for seed in seeds:
        for order in range(seed * _ORDERS, (seed + 1) * _ORDERS) if share < 1 else [0]:
            [test] = _with_share(task, share, (task.fold, order)).tests
            for key, counts in test.of_search(exact_lookup, "same inputs", "dfa").items():
                key = key._replace(seed=seed, fold=task.fold)
                result[key] = result.get(key, 0) + counts
    return result


def run_paper_ablations(study: Study) -> None:
    """The paper's network on the same folds, with one change."""
    tasks = _fold_tasks(study)
    rate = _best_rates(study, tasks[0])["gcsa-sigmoid"]
    study.run(run for task in tasks for run in runs_of("paper ablations", task, study.sizes.seeds, rate=rate))
    # Without spaCy's model, public texts are parsed as chains, and nothing can be said about trees.
    are_chains = study.task.parser.name == "chain" or (study.task.parser.name == "bundled" and study.sizes.is_public)
    study.measures |= counting.measures("set-up", "parser", {"real_trees": counting.single(not are_chains)})


def _fold_tasks(study: Study) -> list[Task]:
    tasks = []
    for number, fold in enumerate(make_folds(study.task.dataset, study.sizes.folds)):
        test = Test(fold.test, partial(_fold_counts, fold.known_words), fold.lexicon)
        tasks.append(replace(study.task, dataset=fold, tests=[test], fold=number))
    return tasks


def _with_share(task: Task, share: float, order: object) -> Task:
    """For training and testing alike."""
    dataset = replace(task.dataset, lexicon=thinned_lexicon(task.dataset.lexicon, share, order))
    test = task.tests[0]._replace(lexicon=dataset.lexicon, share=share)
    return replace(task, dataset=dataset, tests=[test]) if share < 1 else task


def _fold_counts(known_words: set[str], documents: Sequence[Document], found: Found) -> dict[str, Counts]:
    """Unseen accuracy is the mean of the unseen that is found and the clean that is left alone, so chance is 0.5."""
    counts = counting.span_counts(documents, found, known_words)
    left_alone = counts["clean_false_alarms"].copy()
    left_alone[..., 0] = left_alone[..., 1] - left_alone[..., 0]
    return counts | {"unseen_accuracy": np.concatenate([counts["unseen_recall"], left_alone], axis=1)}


def _best_rates(study: Study, task: Task) -> dict[str, float]:
    """Each network tries the same learning rates on one fold, and keeps the one with the best F1 on dev."""
    networks = list(runs_of("same inputs", task, [0], ["fss-gcn", "gcsa-sigmoid", "tpc-gcn", "linear"]))
    trials = [Run("tuning", f"{run.name} at {rate}", run.method, task, 0, rate) for run in networks for rate in RATES]
    on_dev = {key: c for key, c in run_all(trials, study.out_dir, study.workers).items() if key.metric == "dev_f1"}
    study.measures |= on_dev
    dev_f1 = {key.method: counting.value(counts) for key, counts in on_dev.items()}
    return {run.name: max(RATES, key=lambda rate: dev_f1[f"{run.name} at {rate}"]) for run in networks}


def stable_hash(text: str, purpose: str) -> int:
    return int(sha256(f"{purpose} {text}"), 16)


def make_folds(dataset: Dataset, count: int) -> list[Dataset]:
    """Dev stays as it is and is never tested, so every choice can be made on it."""
    # A row is a text with its rewrite. The replies to one post share their first line, and so their fold.
    rows = map_reduce([*dataset.train, *dataset.test], lambda text: re.sub("-(toxic|neutral)$", "", str(text.id)))
    fold_of = {name: stable_hash(row[0].text.partition("\n")[0], "fold") % count for name, row in rows.items()}
    folds = []
    for fold in range(count):
        test = [text for name, row in rows.items() if fold_of[name] == fold for text in row]
        twins = Twins(text.text for text in test)
        others = [row for name, row in rows.items() if fold_of[name] != fold]
        train = [text for row in others if not any(twins.has_twin(text.text) for text in row) for text in row]
        # A lexicon that is made of labels would hold the test fold's answers, so it is made again.
        lexicon = lexicon_from_labels(train) if dataset.has_lexicon_of_labels else dataset.lexicon
        folds.append(replace(dataset, train=train, test=test, lexicon=lexicon))
    return folds


def thinned_lexicon(lexicon: Lexicon, share: float, order: object = 0) -> Lexicon:
    """In one `order`, a smaller lexicon lies inside every larger one."""
    kept = set(random.Random(str(order)).sample(sorted(lexicon), len(lexicon))[: max(1, round(share * len(lexicon)))])
    return {entry: category for entry, category in lexicon.items() if entry in kept}


def with_cue(tree: Parse, place: int) -> tuple[Parse, Document]:
    """The cue takes one word's place in the tree. The words that an arc joins to it are labelled."""
    forms = [CUE if number == place else form for number, form in enumerate(tree.forms)]
    words = end_to_end(forms)
    joined = [word for word, head in enumerate(tree.heads) if head == place or word == tree.heads[place]]
    text = "".join(forms)
    return replace(tree, text=text, words=words), Document("", text, tuple(words[word] for word in joined))


def run_tree_control(study: Study) -> None:
    """A positive control: a synthetic task whose labels lie along the tree's arcs. It shows that we can see a tree."""
    trees = gold_trees("dev") + gold_trees("test") if study.sizes.is_public else Treebank(SAMPLE_TREES).trees()
    trees = [t for t in trees if len(t.words) >= _FEWEST_WORDS and len(sentences(t.text)) == 1 and CUE not in t.text]
    rng = random.Random(0)
    rng.shuffle(trees)
    trees = trees[: len(study.task.dataset.train)] if study.sizes.dry_run else trees
    cued, documents = zip(*(with_cue(tree, rng.randrange(len(tree.words))) for tree in trees), strict=True)
    train, dev, test = three_splits(list(documents)).values()
    tree_of = {tree.text: tree for tree in cued}
    parser = Parser("stored", lambda texts: [tree_of[text] for text in texts], lines, source=fingerprint(cued))
    dataset, epochs = Dataset("tree control", train, dev, test, {CUE: None}), min(_CONTROL_EPOCHS, study.task.epochs)
    # Static vectors cannot carry the cue to another word by themselves.
    encoder = StaticEncoder(study.task.encoder.name, study.task.encoder.device.type)
    task = benchmark_task(dataset, encoder, parser, epochs)
    study.run(runs_of("tree control", task, study.sizes.seeds[:1], rate=max(RATES)))
