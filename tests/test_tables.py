"""Tables as people have them."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from graphs import DIAMOND, arrows, found, learnt, skeleton
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import OneHotEncoder

from castle_rit import DataWarning, Knowledge, NotearsNonlinearRIT, NotearsRIT, datasets
from castle_rit.inputs.table import TableOptions, read_table

SURVEY = {("region", "income"), ("age", "income"), ("income", "owner")}


def encoded(data, **options):
    table = read_table(data, options=TableOptions(**options))
    return table.names, [
        (block.name, np.abs(block.values).round(5).tolist()) for block in table.blocks
    ]


def test_a_mixed_table_needs_no_preparation(survey):
    model = learnt(survey)
    assert arrows(model.causal_matrix) == SURVEY
    kinds = dict(model.result.columns[["column", "read_as"]].to_numpy())
    assert [name for name in kinds if kinds[name] == "categorical"] == ["region", "owner"]
    edges = model.result.edges.set_index(["cause", "effect"])
    assert edges.loc[("income", "owner"), "p_forward"] > 0.001
    assert edges.loc[("region", "income"), "p_forward"] > 0.001


def test_the_pairwise_step_takes_categories(survey):
    assert skeleton(found(survey, orientation="pairwise", w_threshold=0.15)) >= skeleton(SURVEY)


SAME_TABLE = {
    "renamed levels": lambda t: t.assign(
        region=t["region"].map({"north": "z", "south": "?", "west": "<=5K"})
    ),
    "cases": lambda t: t.assign(
        owner=[(x, x.title(), x.upper())[i % 3] for i, x in enumerate(t["owner"])]
    ),
    "ISO dates": lambda t: t.astype({"day": str}),
    "category": lambda t: t.astype(
        {"region": pd.CategoricalDtype(["west", "unused", "south", "north"])}
    ),
    "boolean": lambda t: t.assign(owner=t["owner"] == "yes"),
    "spaces": lambda t: t.assign(region=t["region"] + np.resize([" ", ""], len(t))).add_prefix(" "),
    "look-alike labels": lambda t: t.assign(
        region=t["region"] + np.resize([" café", "\u00a0café", "  cafe\u0301"], len(t))
    ),
    "nullable": lambda t: t.convert_dtypes(),
    "arrow": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda t: t.astype(object),
    "numbers as text": lambda t: t.astype({"age": str}),
    "dates": lambda t: t.assign(day=t["day"].dt.date),
    "time zone": lambda t: t.assign(day=t["day"].dt.tz_localize("Asia/Tokyo")),
    "periods": lambda t: t.assign(day=t["day"].dt.to_period("D")),
    "durations": lambda t: t.assign(day=t["day"] - t["day"].min()),
    "empty rows": lambda t: t.reindex([-1, *t.index, -2]),
    "repeated index": lambda t: t.set_axis([0] * len(t)),
    "extreme units": lambda t: t.assign(age=t["age"] * 1e300, income=t["income"] * 1e-300),
    "trailing comma": lambda t: t.assign(**{"Unnamed: 5": np.nan}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SAME_TABLE)
def test_another_form_of_a_table_reads_the_same(form, survey):
    assert encoded(SAME_TABLE[form](survey)) == encoded(survey)


@pytest.mark.parametrize("drop_first", [False, True])
def test_a_one_hot_block_is_the_same_category(drop_first, survey):
    dummies = pd.get_dummies(survey["region"], drop_first=drop_first)
    wide = pd.concat([dummies, survey.drop(columns="region")], axis=1)
    assert encoded(wide, concepts={"region": list(dummies)}) == encoded(survey)


def with_cell(table, column, value):
    changed = table.astype({column: object})
    changed.loc[3, column] = value
    return changed


def saved(table, before="", **options):
    return pd.read_csv(
        io.StringIO(before + table.drop(columns="day").to_csv(index=False, **options))
    )


REFUSED = {
    "'age' holds measurements as text.*'\\?'": lambda t: with_cell(t, "age", "?"),
    "'age' holds measurements as text.*kg": lambda t: t.assign(age=t["age"].astype(str) + " kg"),
    "'(age|income)' holds measurements as text.*decimal=": lambda t: saved(t, decimal=","),
    "dates or times as text.*Jan": lambda t: t.assign(day=t["day"].dt.strftime("%d Jan %Y")),
    "dates or times as text.*/": lambda t: t.assign(day=t["day"].dt.strftime("%m/%d/%y")),
    "'v' holds lists as text": lambda t: t.assign(v=[str([age, 1]) for age in t["age"]]),
    "wrong separator.*sep=';'": lambda t: saved(t, sep=";", decimal=","),
    "wrong separator.*sep='\\\\t'": lambda t: saved(t, sep="\t"),
    "have no name.*title": lambda t: saved(t, "Survey,,,\n"),
    "only column is 'Survey'.*title": lambda t: saved(t, "Survey\n"),
    "columns are shifted": lambda t: pd.read_csv(
        io.StringIO("a,b,c\n" + t.iloc[:, 1:4].assign(end="").to_csv(index=False, header=False))
    ),
    "dates or times as text.*Q": lambda t: t.assign(day=t["day"].dt.to_period("Q").astype(str)),
    "no header row": lambda t: saved(t, header=False),
    "repeated: 'age'": lambda t: t.rename(columns={"income": "age"}),
    "Too few rows": lambda t: t.head(5),
    "'age' holds infinity": lambda t: with_cell(t, "age", np.inf),
    "complex": lambda t: t.assign(age=t["age"] * 1j),
    "of one length": lambda t: t.assign(v=[[0.5] * (2 + i % 2) for i in t.index]),
    "empty": lambda t: t.head(0),
    "1-D": lambda t: t["age"].to_numpy(),
    "limit is 3,000": lambda t: np.zeros((30, 3001)),
    "limit is 20,000,000": lambda t: np.broadcast_to(1.0, (10**9, 5)),
    "limit is 250,000,000": lambda t: np.broadcast_to(1.0, (10**6, 1000)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_misread_table_is_refused_with_its_cause(message, survey):
    with pytest.raises(ValueError, match=message):
        NotearsRIT().learn(REFUSED[message](survey))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"concepts": {"x": ["age", "incme"]}}, "unknown column, 'incme'. Did you mean 'income'"),
        ({"concepts": {"x": ["age"], "y": [1, 2]}}, "'age' is in two concepts"),
        ({"concepts": {"age": ["income"]}}, "name of a column"),
        ({"concepts": {"x": []}}, "no columns"),
        ({"column_types": {"age": "float"}}, "column_types gives 'age'"),
        ({"column_types": {"region": "numeric"}}, "'region' is declared numeric"),
        ({"encoders": {"nothing": PCA()}}, "unknown concept"),
    ],
)
def test_a_bad_option_is_named(options, message, survey):
    with pytest.raises(ValueError, match=message):
        learnt(survey, **options)


def test_the_neural_learners_have_a_limit_of_their_own(rng):
    with pytest.raises(ValueError, match="limit is 400"):
        learnt(rng.normal(size=(60, 401)), NotearsNonlinearRIT)


def test_identifiers_and_free_text_are_isolated_with_one_notice(survey):
    notes = [f"seen on ward {i}, slept well" for i in survey.index]
    table = survey.assign(
        who=[f"P{i}" for i in survey.index],
        patient_id=survey.index * 7 % 1009,
        no=survey.index + 1,
        notes=notes,
    )
    with pytest.warns(DataWarning, match="'who', 'patient_id', 'no', 'notes'") as caught:
        model = learnt(table)
    assert len(caught) == 1 and caught[0].filename.endswith("graphs.py")
    assert model.causal_matrix.shape == (9, 9) and arrows(model.causal_matrix) == SURVEY


def test_free_text_alone_does_not_stop_the_run(diamond):
    notes = [f"seen on ward {i}, slept well" for i in diamond.index]
    with pytest.warns(DataWarning, match="'notes'"):
        assert found(diamond.assign(notes=notes)) == DIAMOND


def test_a_name_that_ends_in_a_number_is_a_name(diamond):
    assert ("wt", "wt.1") in found(diamond.rename(columns={"a": "wt", "b": "wt.1"}))


def test_a_category_in_number_codes_gives_the_same_graph(survey):
    coded = survey.assign(region=survey["region"].map({"north": 30, "south": 1, "west": 7}))
    assert found(coded, priori_knowledge=Knowledge(sinks=["owner"])) == SURVEY


def test_constant_and_empty_columns_are_isolated(diamond):
    with pytest.warns(DataWarning, match="'same', 'none'"):
        model = learnt(diamond.assign(same="x", none=np.nan))
    assert model.causal_matrix.shape == (6, 6) and arrows(model.causal_matrix) == DIAMOND


def test_a_saved_index_is_left_out_with_a_warning(diamond):
    with pytest.warns(DataWarning, match="row index"):
        assert encoded(pd.read_csv(io.StringIO(diamond.to_csv()))) == encoded(diamond)


def test_codes_that_differ_in_case_stay_apart(survey):
    with pytest.warns(DataWarning, match="'gene'.*only in case"):
        table = read_table(survey.assign(gene=np.resize(["AA", "Aa", "aa", "Aa"], 600)))
    assert table.readings[-1].detail == "3 levels"


def test_codes_are_labels_and_not_measurements(survey):
    store = survey.index % 25 * 3
    table = survey.assign(store_id=store, postcode=[f"{code:05}" for code in store], size=store)
    kinds = [reading.read_as for reading in read_table(table).readings[-3:]]
    assert kinds == ["categorical", "categorical", "numeric"]


def test_column_types_override_guesses_and_checks(survey):
    table = survey.assign(no=survey.index, grade=survey.index % 4)
    types = {"no": "numeric", "grade": "numeric", "age": "categorical"}
    readings = read_table(table, options=TableOptions(column_types=types)).readings
    assert {r.column: r.read_as for r in readings}.items() >= types.items()


def test_rare_levels_and_exact_relations_add_no_false_edge(survey):
    table = survey.assign(coast=survey["region"] == "south")
    table.loc[:5, "region"] = list("uvwxyz")
    assert skeleton(found(table)) == skeleton(SURVEY | {("region", "coast")})


def test_an_embedding_is_compressed_and_noise_gets_no_edge(diamond, rng):
    factors = np.column_stack([diamond["d"], -diamond["d"]]) + rng.uniform(-1, 1, (800, 2))
    signal = factors @ rng.normal(size=(2, 200)) + rng.normal(size=(800, 200)) / 2
    model = learnt(diamond.assign(text=list(signal), noise=list(rng.normal(size=(800, 200)))))
    assert arrows(model.causal_matrix) == DIAMOND | {("d", "text")}
    assert model.result.columns["detail"][4] == "200 columns compressed to 2"


def test_films_with_lists_and_vectors():
    data, truth = datasets.simulate_films(1500, embedding_width=48)
    assert len(skeleton(found(data)) ^ skeleton(arrows(truth))) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_an_embedding_is_not_taken_for_an_effect_because_its_values_are_distinct(seed):
    data, _ = datasets.simulate_films(2000, seed, embedding_width=48)
    assert ("synopsis", "rating") in found(data)


def test_encoders_replace_the_default(survey):
    notes = "born in the " + survey["region"] + " number " + survey.index.astype(str)
    encoders = {"region": CountVectorizer(vocabulary=["south", "west"]), "owner": OneHotEncoder()}
    with warnings.catch_warnings(action="error", category=DataWarning):
        model = learnt(survey.assign(region=notes), encoders=encoders)
    assert arrows(model.causal_matrix) == SURVEY
    assert not hasattr(encoders["owner"], "categories_")


def test_a_row_of_totals_is_refused(survey):
    totals = pd.DataFrame([survey[["age", "income"]].sum()]).assign(region="Total")
    with pytest.raises(ValueError, match="last row is the total of 'age', 'income'"):
        read_table(pd.concat([survey, totals], ignore_index=True))


def test_a_full_stop_or_wide_letters_make_no_new_level(survey):
    survey.loc[:1, "owner"] = ["yes.", "ｎｏ"]
    assert {r.column: r.detail for r in read_table(survey).readings}["owner"] == "2 levels"


@pytest.mark.parametrize("written", [lambda cells: cells, lambda cells: cells.astype(str)])
@pytest.mark.parametrize(
    ("values", "code"),
    [(range(-20, 35), -999), (range(20_000, 90_000), -99), (range(2), -9), (range(1, 6), -9)],
)
def test_a_code_for_a_gap_is_read_as_a_gap(values, code, written, rng):
    data = pd.DataFrame({"x": rng.choice(values, 300), "y": rng.normal(size=300)})
    gaps = rng.random(300) < 0.1
    coded = data.assign(x=written(data["x"].mask(gaps, code)))
    before = coded.copy()
    with pytest.warns(DataWarning, match=f"{code} lie apart"):
        assert encoded(coded) == encoded(data.assign(x=data["x"].mask(gaps)))
    assert coded.equals(before)
    assert not read_table(coded, options=TableOptions(column_types={"x": "numeric"})).cells_missing


@pytest.mark.parametrize("values", [range(-9, 30), [-9, 9], [-9, -3, 0, 0, 0, 0, 12], [-99, -9]])
def test_negative_nines_among_their_like_are_values(values, rng):
    data = pd.DataFrame({"x": rng.choice(values, 300), "y": rng.normal(size=300)})
    assert read_table(data).cells_missing == 0
