"""Pickles of earlier releases still open.

stored/make.py wrote stored/format_1 with release 0.1.0 (commit a132c44) and stored/format_2 with
0.2.0 (5c7dcad), under Python 3.11 and pandas 3.1 with pyarrow. Another pandas may not read these
tables: that is its own promise to keep.
"""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from graphs import arrows
from stored.make import LEARNERS, TRUTH, contents, knowledge, table

from castle_rit import estimate_effect
from castle_rit.values import stored

pytestmark = pytest.mark.filterwarnings("ignore::castle_rit.ConvergenceWarning")

FOLDERS = {number: Path(__file__).parent / "stored" / f"format_{number}" for number in (1, 2)}
RECORDED = {
    number: json.loads((folder / "recorded.json").read_text())["objects"]
    for number, folder in FOLDERS.items()
}
each_format = pytest.mark.parametrize("number", FOLDERS)
RESULTS = ["result", *(f"fitted_{name}" for name in LEARNERS)]
EACH_CLASS = ["fitted_linear", "unfitted_gnn", "result", "knowledge", "comparison", "confidence"]


def opened(name, number=1):
    return pickle.loads((FOLDERS[number] / f"{name}.pickle").read_bytes())


def result_of(name, number=1):
    return opened(name, number) if name == "result" else opened(name, number).result


@pytest.mark.parametrize(("number", "name"), [(n, name) for n in RECORDED for name in RECORDED[n]])
def test_an_old_object_holds_all_that_it_held(number, name):
    now, then = dict(contents(opened(name, number))), RECORDED[number][name]
    # The rows behind a residual plot are kept as counts in bins.
    binned = [path for path in then if ".views[" in path and path.endswith((".cause", ".residual"))]
    assert all(path.rsplit(".", 1)[0] + ".counts" in now for path in binned)
    assert {path: now.get(path) for path in then} == then | dict.fromkeys(binned)


@pytest.mark.parametrize("name", RESULTS)
def test_an_old_result_gains_the_new_columns_empty(name):
    result = result_of(name)
    assert list(result.edges)[2:6] == ["strength", "coefficient", "adjacency", "probability"]
    assert np.isnan(result.probability_matrix).all() and result.confounded.empty
    assert all(view.counts.sum() == result.rows_used for view in result.views.values())
    assert result.edges["coefficient"].dtype == float and result.edges["coefficient"].isna().all()
    assert list(result.columns)[-1] == "scale" and result.columns["scale"].tolist() == [""] * 4


@each_format
@pytest.mark.parametrize("name", RESULTS)
def test_an_old_result_prints_draws_and_exports(name, number, tmp_path):
    result = result_of(name, number)
    result.to_html(tmp_path / "page.html")
    assert set(result.drivers("effect")["cause"]) >= set(result.to_networkx().pred["effect"])
    edges = set(zip(result.edges["cause"], result.edges["effect"]))
    assert bool(edges) == (name != "fitted_edgeless")
    assert repr(result).startswith(f"{len(edges)} edges") and "nan" not in repr(result).lower()
    assert "<table" in result._repr_html_()
    for truth in None, np.zeros((len(result.nodes),) * 2):
        assert {text.get_text() for text in result.plot(truth).texts} >= set(result.nodes)
    for edge in edges if result.orientation else ():
        assert [len(ax.collections) for ax in result.plot_edge(*edge).axes[-2:]] == [1, 1]
    assert set(result.to_networkx().edges) == edges
    assert result.to_dot().count(" -> ") == result.to_causallearn().get_num_edges() == len(edges)


@each_format
@pytest.mark.parametrize("name", LEARNERS)
def test_an_old_learner_learns_as_a_new_one_does(name, number):
    new, data = LEARNERS[name](), table(120)
    new.learn(data)
    for old in opened(f"unfitted_{name}", number), opened(f"fitted_{name}", number):
        assert old.n_jobs == -1 and vars(old).keys() >= vars(LEARNERS[name]()).keys()
        old.learn(data)
        assert old.result.edges.equals(new.result.edges)
        assert old.result.column_weights.equals(new.result.column_weights)


def test_an_old_effect_pair_and_series_print_and_draw():
    effect, series = opened("effect", 2), opened("series", 2)
    assert f"Effect of dose on effect: {effect.estimate:.4g} (" in repr(effect)
    assert effect.table.iloc[0, :3].tolist() == [effect.estimate, *effect.interval]
    assert effect.plot().lines[0].get_xdata() == [effect.estimate]
    assert (
        vars(effect).keys()
        == vars(estimate_effect(opened("result", 2), table(), "dose", "effect")).keys()
    )
    assert "site -> effect" in str(opened("pair", 2))
    assert (
        1 in series.drivers("effect").query("cause == 'dose'")["lag"].tolist()
        and series.plot().texts
    )


@each_format
def test_an_upgraded_result_has_the_form_of_a_new_one(number):
    old, learner = opened("result", number), LEARNERS["linear"]()
    learner.learn(table())
    assert vars(old).keys() == vars(learner.result).keys()
    for name in "edges", "columns":
        then, now = (list(getattr(one, name).dtypes.items()) for one in (old, learner.result))
        assert then == now


@each_format
@pytest.mark.parametrize("name", ["comparison", "agreement"])
def test_an_old_comparison_prints_and_draws(name, number):
    comparison = opened(name, number)
    assert "NotearsRIT" in repr(comparison) and "NotearsRIT" in comparison._repr_html_()
    assert len(comparison.plot().patches) == (4 * 4 if name == "comparison" else 4)


@each_format
def test_an_old_confidence_prints_and_draws(number):
    confidence = opened("confidence", number)
    assert "5 resampled fits" in repr(confidence) and "<table" in confidence._repr_html_()
    assert arrows(confidence.consensus()) >= {("level", "effect"), ("site", "effect")}
    assert {text.get_text() for text in confidence.plot(truth=TRUTH).texts} >= set(table())


def test_old_knowledge_equals_new():
    assert opened("knowledge") == knowledge() and hash(opened("knowledge")) == hash(knowledge())


@pytest.mark.parametrize("name", EACH_CLASS)
def test_the_present_format_is_not_upgraded_again(name):
    value = opened(name)
    for clone in pickle.loads(pickle.dumps(value)), copy.copy(value), copy.deepcopy(value):
        assert dict(contents(clone)) == dict(contents(value))
        assert stored.KEY not in vars(clone)


@pytest.mark.parametrize("name", EACH_CLASS)
def test_a_newer_format_is_refused_with_the_cure(name, monkeypatch):
    value = opened(name)
    with monkeypatch.context() as later_release:
        later_release.setattr(stored, "FORMAT", stored.FORMAT + 1)
        newer = pickle.dumps(value)
    with pytest.raises(pickle.UnpicklingError, match=f"in format {stored.FORMAT + 1}.* Upgrade"):
        pickle.loads(newer)
