import numpy as np
import pandas as pd
import pytest
from castle.algorithms import PC
from castle.common.priori_knowledge import PrioriKnowledge
from graphs import DIAMOND, arrows, found, learnt, skeleton, with_direction
from hypothesis import given, settings
from hypothesis import strategies as st

from castle_rit import DAG_GNN_RIT, RIT, Knowledge, NotearsNonlinearRIT, NotearsRIT
from castle_rit.values.graphs import is_dag

pytestmark = pytest.mark.filterwarnings("ignore:The data argues against")

LEARNERS = [
    NotearsRIT,
    NotearsNonlinearRIT,
    lambda **k: DAG_GNN_RIT(epochs=2, **k),
    lambda **k: RIT(PC(), **k),
]


@pytest.mark.filterwarnings("ignore::castle_rit.ConvergenceWarning")
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("orientation", ["search", "pairwise", None])
def test_knowledge_is_obeyed_against_the_data(learner, orientation, diamond):
    knowledge = Knowledge(required=[("d", "a")], forbidden=[("c", "d")], tiers=[["b"], ["a"]])
    model = learnt(diamond[:300], learner, priori_knowledge=knowledge, orientation=orientation)
    assert ("d", "a") in with_direction(model, "known")
    assert not arrows(model.causal_matrix) & {("c", "d"), ("a", "b")}


def test_knowledge_binds_phase_1s_weights(diamond):
    in_order = Knowledge(tiers=[[name] for name in "abcd"])
    weights = learnt(diamond, priori_knowledge=in_order).result.column_weights
    assert not np.tril(weights).any() and np.triu(weights).any()


def test_a_known_direction_settles_the_gaussian_edges_after_it(rng):
    model = learnt(rng.normal(size=(1000, 3)).cumsum(axis=1), priori_knowledge=Knowledge([(2, 1)]))
    assert with_direction(model, "known") == {(2, 1)}
    assert with_direction(model, "decided") == {(1, 0)}


def test_gcastles_priori_knowledge_works_by_position(diamond):
    knowledge = PrioriKnowledge(4)
    knowledge.add_undirected_edge(1, 2)
    knowledge.add_required_edge(0, 3)
    for learner in (
        (lambda: NotearsRIT(priori_knowledge=knowledge)),
        (lambda: RIT(PC(priori_knowledge=knowledge))),
    ):
        edges = found(diamond, learner)
        assert edges >= DIAMOND | {("a", "d")} and {"b", "c"} in skeleton(edges)


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        (lambda: Knowledge(required=[("a", "b")], forbidden=[("a", "b")]), "contradicts"),
        (lambda: Knowledge(required=[("a", "b")], tiers=[["b"], ["a"]]), "contradicts"),
        (lambda: Knowledge(required=[("a", "b"), ("b", "c"), ("c", "a")]), "cycle"),
        (lambda: Knowledge(tiers=[["a"], ["a"]]), "two tiers"),
        (lambda: Knowledge(forbidden=[("a", "z")]), "unknown concept, 'z'"),
        (lambda: Knowledge(required=("ab", "cd")), "pairs"),
        (lambda: PrioriKnowledge(7), "7 nodes"),
    ],
)
def test_bad_knowledge_is_an_error_before_any_fitting(knowledge, message, diamond, monkeypatch):
    monkeypatch.setattr(NotearsRIT, "_phase1", None)
    with pytest.raises(ValueError, match=message):
        learnt(diamond, priori_knowledge=knowledge())


@pytest.mark.parametrize(
    ("short", "forbidden"),
    [
        (Knowledge(exogenous=["b"]), ["ab", "cb", "db"]),
        (Knowledge(sinks="b"), ["ba", "bc", "bd"]),
        (Knowledge(unlinked=[["a", "b"], ["c", "d"]]), ["ab", "ba", "cd", "dc"]),
        (Knowledge(tiers=[["a"], ..., ["d"]]), ["ba", "ca", "da", "db", "dc"]),
    ],
)
def test_a_short_spelling_forbids_what_it_says(short, forbidden):
    spelt = Knowledge(forbidden=map(tuple, forbidden))
    np.testing.assert_array_equal(
        *(one.constraints(list("abcd")).allowed for one in (short, spelt))
    )


def test_knowledge_that_constrains_nothing_says_what_was_meant():
    with pytest.warns(UserWarning, match=r"tiers=\[\['sex', 'age'\], \.\.\.\] or exogenous="):
        Knowledge(tiers=[["sex", "age"]])


@pytest.mark.parametrize(
    ("knowledge", "conflict"),
    [
        (Knowledge(forbidden=[("a", "b")]), ({"a", "b"}, "this direction")),
        (Knowledge(unlinked=[["c", "d"]]), ({"c", "d"}, "an edge")),
        (Knowledge(required=[("b", "c")]), ({"b", "c"}, "no edge")),
    ],
)
def test_the_result_says_where_the_data_argues_against_the_knowledge(knowledge, conflict, diamond):
    with pytest.warns(UserWarning, match="argues against"):
        result = learnt(diamond, priori_knowledge=knowledge).result
    assert conflict in [({c.cause, c.effect}, c.data_shows) for c in result.conflicts.itertuples()]
    assert "argues against" in str(result)


def test_true_tiers_are_not_disputed(diamond):
    knowledge = Knowledge(tiers=[["a"], ..., ["d"]])
    assert learnt(diamond, priori_knowledge=knowledge).result.conflicts.empty


def test_a_column_inside_a_concept_is_not_taken_for_a_position(diamond):
    with pytest.raises(ValueError, match="unknown concept, 1"):
        learnt(diamond.to_numpy(), concepts={"T": [0, 1]}, priori_knowledge=Knowledge([(1, 3)]))


COLUMNS = {
    "normal": lambda x, rng: x + rng.normal(size=len(x)),
    "copy": lambda x, rng: x.copy(),
    "square": lambda x, rng: x**2,
    "cauchy": lambda x, rng: x + rng.standard_cauchy(len(x)) ** 3,
    "huge": lambda x, rng: 1e200 * (x + rng.random(len(x))),
    "zeros": lambda x, rng: np.maximum(x - 1, 0),
    "spike": lambda x, rng: (np.arange(len(x)) == 0) * 1.0,
    "counts": lambda x, rng: rng.poisson(np.exp(np.tanh(x))),
    "labels": lambda x, rng: np.array(list("abcdefg"))[np.clip(2 * x + 3, 0, 6).astype(int)],
    "flag": lambda x, rng: x > 0,
    "constant": lambda x, rng: np.ones(len(x)),
    "gaps": lambda x, rng: np.where(rng.random(len(x)) < 0.2, np.nan, x),
    "vectors": lambda x, rng: list(np.column_stack([x, 2 * x, rng.normal(size=(len(x), 3))])),
    "lists": lambda x, rng: [["p", "q", "r"][: int(k)] for k in np.clip(x + 1.5, 0, 3)],
}
CLEAR_ERRORS = (
    "Too few rows",
    "No label in column",
    "contradicts itself",
    "form a cycle",
    "constant or empty",
)
PAIRS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=3)


@pytest.mark.filterwarnings(
    "ignore::castle_rit.DataWarning", "ignore::castle_rit.ConvergenceWarning"
)
@settings(max_examples=150)
@given(
    kinds=st.lists(st.sampled_from(list(COLUMNS)), min_size=2, max_size=6),
    rows=st.sampled_from([20, 45, 200]),
    orientation=st.sampled_from(["search", "search", "pairwise", None]),
    required=PAIRS,
    forbidden=PAIRS,
    seed=st.integers(0, 99),
)
def test_any_table_gives_an_obedient_dag_or_a_clear_error(
    kinds, rows, orientation, required, forbidden, seed
):
    rng, d = np.random.default_rng(seed), len(kinds)
    causes = rng.normal(size=(2, rows))
    data = pd.DataFrame(
        {j: COLUMNS[kind](causes[rng.integers(2)], rng) for j, kind in enumerate(kinds)}
    )
    required, forbidden = (
        {(i % d, j % d) for i, j in e if i % d != j % d} for e in (required, forbidden)
    )
    try:
        model = learnt(
            data, orientation=orientation, priori_knowledge=Knowledge(required, forbidden)
        )
    except ValueError as error:
        assert any(text in str(error) for text in CLEAR_ERRORS), error
        return
    edges = arrows(model.causal_matrix)
    assert is_dag(model.causal_matrix) and edges >= required and not edges & forbidden
    assert np.isfinite(model.weight_causal_matrix).all()
    assert np.isfinite(model.result.edges["strength"]).all()


def test_true_knowledge_of_a_categorical_cause_is_not_disputed(rng):
    x = rng.integers(2, size=600)
    data = np.column_stack([x, 2 * x + rng.normal(size=600)])
    assert learnt(data, priori_knowledge=Knowledge(exogenous=[0])).result.conflicts.empty
