"""Marking an answer by its score on sentences that it did not learn from."""

from collections.abc import Callable, Iterable

from gcsa_lite.language import tr
from gcsa_lite.reproduction.trials import Roles, load_roles
from gcsa_lite.text.trees import Parse

Finder = Callable[[Parse, int], Iterable[int]]


def argument_f1(find: Finder, sentences: list[Roles]) -> float:
    """Over words. `find(tree, verb)` gives the numbers of the words that it takes for the verb's arguments."""
    both = total = 0
    for tree, arguments in sentences:
        for verb, right in arguments.items():
            found = set(map(int, find(tree, verb)))
            both, total = both + len(found.intersection(right)), total + len(found) + len(right)
    return 2 * both / total


def finds_arguments(split: str, at_least: float) -> Callable[[Callable[[list[Roles]], Finder]], None]:
    """A case for `check`. It uses our synthetic sentences, so that marking needs no network."""
    sentences = load_roles()

    def judge(learn: Callable[[list[Roles]], Finder]) -> None:
        find = learn(sentences["train"])
        assert callable(find), tr("it does not return a function. End with `return find`, and do not call it")
        f1 = argument_f1(find, sentences[split])
        assert f1 >= at_least, tr("its F1 on the {} split is {:.3f}, and it needs {}", split, f1, at_least)

    return judge
