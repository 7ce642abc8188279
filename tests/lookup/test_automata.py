from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcsa_lite.lookup.automata import DFA, AhoCorasick, Trie, WordGraph
from gcsa_lite.lookup.matcher import Matcher

# Few letters make overlaps common, and one lies outside the Basic Multilingual Plane.
lexicons = st.lists(st.text("甲乙𠮷", min_size=1, max_size=4), min_size=1, max_size=6)
texts = st.text("甲乙𠮷丁", max_size=20)


def stretches(text):
    return [(start, end, text[start:end]) for start in range(len(text)) for end in range(start + 1, len(text) + 1)]


def triples(matches):
    return sorted((match.start, match.end, match.entry) for match in matches)


@pytest.mark.parametrize("build", [Trie, DFA.from_entries, AhoCorasick, Matcher])
@given(lexicons, texts)
def test_finds_exactly_what_brute_force_finds(build, entries, text):
    assert triples(build(entries).find_all(text)) == [found for found in stretches(text) if found[2] in entries]


@given(lexicons, texts)
def test_word_graph_finds_exactly_the_splices_of_entries(entries, text):
    def is_splice(word):
        return (
            any(entry.startswith(word[0]) for entry in entries)
            and any(entry.endswith(word[-1]) for entry in entries)
            and all(any(a + b in entry for entry in entries) for a, b in pairwise(word))
        )

    graph = WordGraph(entries)
    assert triples(graph.find_all(text)) == [found for found in stretches(text) if is_splice(found[2])]
    assert all(graph.accepts(word) == is_splice(word) for _, _, word in stretches(text))


def test_word_graph_accepts_a_word_that_is_no_entry():
    entries = ["赌博网站", "网赌"]
    assert WordGraph(entries).accepts("网站")
    assert not DFA.from_entries(entries).accepts("网站")


@given(lexicons)
def test_trie_has_one_node_for_each_prefix(entries):
    assert len(Trie(entries)) == len({entry[:length] for entry in entries for length in range(len(entry) + 1)})


@given(lexicons, texts)
def test_dfa_is_a_five_tuple_whose_language_is_the_lexicon(entries, word):
    dfa = DFA.from_entries(entries)
    assert {dfa.step(state, symbol) for state in dfa.states for symbol in dfa.symbols} <= dfa.states
    assert all(map(dfa.accepts, entries))
    assert dfa.accepts(word) == (word in entries)
