"""The page, read in a real browser; and what `plot` shares with it."""

import os
import pickle
import re
import shutil
from dataclasses import replace
from io import BytesIO
from itertools import combinations
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from graphs import learnt
from matplotlib.offsetbox import AnnotationBbox
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from castle_rit import Knowledge, datasets, estimate_effect
from castle_rit.plotting.graph_plot import draw_graph
from castle_rit.plotting.lettering import wrapped
from castle_rit.plotting.scene import Arrow, Scene
from castle_rit.results.page_parts.levels import level_effects
from castle_rit.results.page_parts.markup import number

pytestmark = pytest.mark.filterwarnings("ignore::castle_rit.DataWarning")

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 360, "height": 740}
STORED = Path(__file__).parent / "stored"
ORDER = [["sex", "race", "age"], ..., ["quit"], ["weight_gain", "systolic", "diastolic"], ["died"]]
QUESTION = "Over the last twelve months, how satisfied were you with the help that you got " * 2
LONG = [QUESTION + end for end in ("at home", "at work", "in town", "abroad")]


@pytest.fixture(scope="module")
def browser():
    found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    if (path := next(filter(None, found), None)) is None:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("No Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def watched(browser):
    """One tab for all the tests, and its errors and requests for anything but the page."""
    tab, faults = browser.new_page(), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))
    return tab, faults


@pytest.fixture
def show(watched, tmp_path):
    tab, faults = watched

    def opened(result, effects=(), screen=DESKTOP):
        result.to_html(path := tmp_path / "page.html", effects)
        tab.emulate_media(media="null")
        tab.set_viewport_size(screen)
        tab.goto(path.as_uri())
        return tab

    faults.clear()
    yield opened
    assert faults == []


@pytest.fixture(scope="module")
def smokers():
    return learnt(datasets.load_nhefs(), priori_knowledge=Knowledge(tiers=ORDER)).result


@pytest.fixture(scope="module")
def shop():
    """Three regions of equal size, which differ by 8 each way, with prices that follow them."""
    rng, region = np.random.default_rng(0), np.tile(["west", "north", "south"], 300)
    price = rng.uniform(5, 15, 900) + 6 * (region == "south")
    sales = 8 * (region == "south") - 8 * (region == "west") - 2 * price + rng.uniform(-3, 3, 900)
    return pd.DataFrame({"region": region, "price": price, "sales": sales})


@pytest.fixture(scope="module")
def shop_result(shop):
    return learnt(shop, priori_knowledge=Knowledge(sinks=["sales"])).result


@pytest.fixture
def series(rng):
    x, y = rng.uniform(-1, 1, (2, 1500))
    y[2:] += 0.8 * x[1:-1] - 0.6 * x[:-2]
    return learnt(pd.DataFrame({"day": range(1500), "x": x, "y": y}), time="day", lags=2).result


def text_of(tab, selector):
    return " ".join(tab.inner_text(selector).split())


def row_of(tab, ends):
    rows = [" ".join(row.split()) for row in tab.locator("#list tr:visible").all_inner_texts()]
    (row,) = (row for row in rows if row.startswith(f"{ends} "))
    return row


def keys(tab, selector):
    """Those of the links that can be seen there."""
    return tab.eval_on_selector_all(
        selector,
        "all => all.filter(e => e.getClientRects().length).map(e => e.dataset.link).sort()",
    )


def listed_and_drawn(tab):
    return keys(tab, "#list [data-link]"), keys(tab, ".frame [data-link], #near [data-link]")


def focus(tab, result, name):
    tab.select_option(
        "#focus", element=tab.query_selector(f"option[value='{result.nodes.index(name)}']")
    )


def test_a_link_whose_order_was_given_still_shows_its_doubt_and_its_range(show, smokers):
    edge = next(smokers.edges.query("direction == 'known'").nsmallest(1, "adjacency").itertuples())
    row = row_of(tab := show(smokers), f"{edge.cause} → {edge.effect}")
    assert edge.adjacency < 0.8 and f"{edge.adjacency:.0%} direction given by the analyst" in row
    low, high = smokers.pair("age", "weight_gain").interval
    assert f"({low:.3g} to {high:.3g})".replace("-", "−") in row_of(tab, "age → weight_gain")


def test_assumptions_are_in_words_and_diagnostics_are_folded_and_explained(show, smokers):
    assumed = text_of(tab := show(smokers), "#assumed")
    assert "sex, race and age all other factors quit weight_gain, systolic and diastolic" in assumed
    assert "No hidden cause was found" in assumed and "no proof" in assumed
    assert not re.search(r"Ellipsis|hsic|phase 1|p_forward|\bknown\b", tab.text_content("#assumed"))
    assert not re.search("Ellipsis|hsic|phase 1|p_forward|p-value", text_of(tab, "body"))
    tab.click("text=Tests of each link")
    headings = tab.locator("#diagnostics th:visible").all_inner_texts()
    assert headings[1:] == tab.locator("dt").all_inner_texts() and "Fit as shown" in headings


def test_each_kind_of_knowledge_is_told(show, diamond):
    knowledge = Knowledge(
        [("b", "d")],
        [("d", "c")],
        exogenous=["a"],
        unlinked=[["b", "c"]],
        beliefs={("c", "d"): 0.8},
    )
    told = show(learnt(diamond, priori_knowledge=knowledge).result).text_content("#assumed")
    assert "b affects d directly" in told and "d does not affect c directly" in told
    assert "No other factor affects a" in told and "b and c do not affect one another" in told
    assert "80% that c drives d, and not the reverse" in told


def test_many_beliefs_are_counted_and_disputed_knowledge_is_told(show, diamond, rng):
    data = diamond.assign(**dict(zip("efghij", rng.uniform(size=(6, 800)))))
    beliefs = dict.fromkeys(combinations(data, 2), 0.6)
    with pytest.warns(UserWarning, match="argues against"):
        model = learnt(data, priori_knowledge=Knowledge(unlinked=["a", "b"], beliefs=beliefs))
    told = text_of(show(model.result), "#assumed")
    assert "(45 in all)" in told and re.search(
        "[ab] and [ab] seem to be linked, which the analyst ruled out", told
    )


def test_what_to_settle_next_is_the_results_own_advice(show, smokers):
    told = text_of(show(smokers), "#next")
    assert smokers.questions()["question"][0] in told
    assert smokers.experiments()["experiment"][0] in told


def test_a_print_holds_all_of_it_and_states_its_filter(show, smokers):
    (tab := show(smokers)).fill("#least", "90")
    pages = PdfReader(BytesIO(tab.pdf(format="A4"))).pages
    printed = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert "chance of at least 90%" in printed and "edge_penalty" in printed
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    boxes = tab.eval_on_selector_all(
        "td, th, .node", "all => all.map(e => e.getBoundingClientRect().right)"
    )
    assert 600 < max(boxes) <= 688


def test_the_page_reads_without_its_script(browser, smokers, tmp_path):
    smokers.to_html(path := tmp_path / "page.html")
    with browser.new_context(java_script_enabled=False) as context:
        (tab := context.new_page()).goto(path.as_uri())
        assert tab.locator("#list tbody tr:visible").count() == len(smokers.edges)
        assert tab.is_visible("#found svg") and not tab.is_visible("#controls")


def test_the_slider_moves_the_picture_and_the_tables_together(show, smokers):
    (tab := show(smokers)).click("text=Tests of each link")
    counts = []
    for least in 50, 10, 90:
        tab.fill("#least", str(least))
        listed, drawn = listed_and_drawn(tab)
        assert listed == drawn and f"the {len(listed)} links" in text_of(tab, "#view .filter")
        counts.append(len(listed))
    sure = smokers.edges[smokers.edges["adjacency"].round(2) >= 0.9]
    assert counts[1] > counts[0] == len(smokers.edges) > counts[2] == len(sure)
    assert keys(tab, "#diagnostics [data-link]") == listed
    edge = next(sure.nsmallest(1, "probability").itertuples())
    assert edge.probability < 0.7
    assert "direction open" in row_of(tab, f"{edge.cause} → {edge.effect}")


def test_a_heading_sorts_its_table(show, smokers):
    (tab := show(smokers)).click("#list >> text=Chance")
    cells = tab.locator("#list td:nth-child(2):visible").all_inner_texts()
    chances = [100 if cell == ">99%" else int(cell[:-1]) for cell in cells]
    assert chances == sorted(chances, reverse=True)


def test_each_lag_keeps_its_own_sign(show, series):
    tab = show(series)
    assert text_of(tab, "header").count("2 links among 2 factors") == 1
    found = text_of(tab, "#findings")
    assert "x raises y, 1 step later" in found and "x lowers y, 2 steps later" in found
    for sign, lag in ("positive", "lag 1"), ("negative", "lag 2"):
        assert tab.text_content(f"#found .{sign} text").startswith(lag)
    labels = [one for one in series.plot().artists if isinstance(one, AnnotationBbox)]
    assert len({label.offsetbox.get_children()[0].get_color() for label in labels}) == 2


def test_a_link_from_a_factors_own_past_is_drawn_and_listed(show):
    data = datasets.simulate_series("chain", 600)[0]
    result = learnt(data, time="time").result
    name = result.lagged_edges.query("cause == effect")["cause"].iloc[0]
    views = [listed_and_drawn(tab := show(result))]
    focus(tab, result, name)
    assert all(listed == drawn for listed, drawn in [*views, listed_and_drawn(tab)])
    assert "↻ lag 1" in text_of(tab, "#near > .box")


def test_a_cause_with_three_levels_shows_each_levels_effect(show, shop_result):
    row = row_of(show(shop_result), "region → sales")
    sizes = re.search(r"against north: south \+(\S+) \(.*\) and west −(\S+) \(", row).groups()
    np.testing.assert_allclose(np.array(sizes, float), 8, atol=0.4)


@pytest.mark.parametrize("seed", range(4))
def test_each_levels_effect_is_that_of_least_squares(seed):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.arange(1000) % 5)
    x = rng.uniform(size=1000) + rng.normal(size=5)[codes]
    y = 3 * x + rng.normal(0, 2, 5)[codes] + rng.uniform(-1, 1, 1000)
    data = pd.DataFrame({"g": np.array(list("abcde"))[codes], "x": x, "y": y})
    kept = learnt(data, priori_knowledge=Knowledge([("g", "y"), ("x", "y")])).result.summaries
    names, *found = zip(*level_effects(kept, "g", "y")[1:])
    fit, terms = smf.ols("y ~ g + x", data).fit(), [f"g[T.{name}]" for name in names]
    np.testing.assert_allclose(found, [fit.params[terms], fit.bse[terms]], rtol=0.02, atol=0.002)


@pytest.mark.parametrize(("size", "screen"), [(100, PHONE), (310, DESKTOP)])
def test_a_focus_shows_the_neighbours_alone_at_a_readable_size(show, size, screen):
    result = learnt(datasets.simulate_linear(datasets.random_dag(size, 100), 150)[0]).result
    graph = result.to_networkx().to_undirected()
    hub = max(result.nodes, key=graph.degree)
    focus(tab := show(result, screen=screen), result, hub)
    names = tab.locator("#near b")
    assert set(names.all_inner_texts()) == {hub, *graph[hub]}
    for box in (name.bounding_box() for name in names.all()):
        assert box["height"] > 13 and 0 <= box["x"] < box["x"] + box["width"] <= screen["width"]
    listed, drawn = listed_and_drawn(tab)
    assert listed == drawn and len(drawn) == graph.degree(hub)
    names.filter(has_text=re.compile(f"^{(other := min(graph[hub]))}$")).click()
    assert text_of(tab, "#near > .box") == text_of(tab, "#focus :checked") == other


def test_a_phone_shrinks_no_name_and_needs_no_sideways_scrolling(show, smokers):
    tab = show(smokers, screen=PHONE)
    assert tab.locator("#found .node text").first.bounding_box()["height"] > 10
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_after_back_the_controls_match_the_view(show, smokers, tmp_path):
    (tab := show(smokers)).fill("#least", "90")
    tab.click("#found .node:has-text('weight_gain')")
    before = listed_and_drawn(tab)
    (other := tmp_path / "other.html").write_text("elsewhere")
    tab.goto(other.as_uri())
    tab.go_back()
    tab.wait_for_selector("#near .box", timeout=5000)
    assert tab.input_value("#least") == "90" and text_of(tab, "#focus :checked") == "weight_gain"
    assert listed_and_drawn(tab) == before


def test_no_possible_link_runs_behind_a_box(show, smokers):
    (tab := show(smokers)).fill("#least", "10")
    behind = tab.eval_on_selector_all(
        "#possible .possible .line",
        """lines => {
            const boxes = [...document.querySelectorAll("#possible .node rect")]
                .map(rect => rect.getBBox());
            const isIn = ({x, y}) => boxes.some(
                b => x > b.x + 1 && x < b.x + b.width - 1 && y > b.y && y < b.y + b.height);
            return lines.map(line => Array.from({length: 60}, (_, k) =>
                line.getPointAtLength(k / 60 * line.getTotalLength())).some(isIn));
        }""",
    )
    assert len(behind) > 5 and not any(behind)


def test_long_names_that_differ_at_the_end_look_different(show, diamond):
    result = learnt(diamond.set_axis(LONG, axis=1)).result
    boxes = show(result).eval_on_selector_all(
        "#found .node",
        """all => all.map(node => [...node.querySelectorAll("text")].map(line =>
            line.getBBox().width < node.querySelector("rect").getBBox().width
                && line.textContent))""",
    )
    assert [" ".join(lines) for lines in boxes] == LONG
    assert [text.get_text().replace("\n", " ") for text in result.plot().texts] == LONG
    assert len({*map(wrapped, LONG)}) == 4


def test_a_hidden_cause_is_told_and_points_both_ways(show, rng):
    a, b, c, d, e, hidden = rng.uniform(-1, 1, (6, 3000))
    b, d = b + a + 1.2 * hidden, d + c - 1.2 * hidden
    tab = show(learnt(pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e + d})).result)
    assert tab.text_content("#found .confounded title").startswith("b ↔ d")
    assert "not in the data seems to drive both b and d" in text_of(tab, "#assumed")


def test_a_chance_near_one_is_not_shown_as_one(show, series):
    lagged = series.lagged_edges.assign(probability=0.9996, p_forward=0.9996)
    tab = show(result := replace(series, lagged_edges=lagged))
    assert ">99%" in row_of(tab, "x → y, 1 step later")
    assert ">0.999" in tab.text_content("#diagnostics")
    labels = [one for one in result.plot().artists if isinstance(one, AnnotationBbox)]
    assert labels[0].offsetbox.get_text() == "lag 1: >99%"


def test_nine_nodes_need_no_stand_ins():
    for edges in combinations(range(9), 2), [(k, k + 1) for k in range(8)]:
        edges = {*edges, *((0, k) for k in range(1, 9))}
        ax = draw_graph(Scene(tuple("abcdefghi"), tuple(Arrow(*e, 0.5) for e in edges)), "", None)
        assert not [one for one in ax.artists if isinstance(one, AnnotationBbox)]


def test_a_believed_direction_has_its_own_look_and_words(show, rng):
    x, y = rng.normal(size=(2, 500))
    knowledge = Knowledge(beliefs={("x", "y"): 0.99})
    tab = show(learnt(pd.DataFrame({"x": x, "y": x + y}), priori_knowledge=knowledge).result)
    assert "rests on the analyst's beliefs" in row_of(tab, "x → y")
    assert tab.locator("#found .believed .core").count() == 1
    assert (
        tab.locator("#found .line").evaluate("e => getComputedStyle(e).strokeDasharray") != "none"
    )
    kinds = "decided", "known", "believed", "undecided", "confounded", "lagged"
    scene = Scene(("x", "y"), tuple(Arrow(0, 1, 0.5, kind) for kind in kinds))
    legend = draw_graph(scene, "", None).get_legend()
    looks = {
        (line.get_linestyle(), len(line.get_path_effects())) for line in legend.get_lines()[:6]
    }
    assert len(looks) == 6 and legend.texts[2].get_text() == "direction believed"


def test_effects_come_first_with_their_ranges_curves_and_caveats(show, shop, shop_result):
    dose, levels = (estimate_effect(shop_result, shop, x, "sales") for x in ("price", "region"))
    effects = iter([replace(dose, notes=("Mind the gap.",)), levels])
    tab = show(shop_result, effects)
    first, second = (text_of(tab, f"article:nth-of-type({k})") for k in (1, 2))
    assert text_of(tab, "section").startswith(f"Findings {first}")
    assert f"One more unit of price lowers sales by {-dose.estimate:.3g}, among all 900" in first
    assert f"95% range is {-dose.interval[1]:.3g} to {-dose.interval[0]:.3g}" in first
    assert f"{dose.sensitivity.needed:.1%}" in first and "Mind the gap." in first
    points = tab.get_attribute("article polyline", "points").split()
    x, y = np.array([point.split(",") for point in points], float).T
    assert (
        np.corrcoef(x, dose.table.index)[0, 1]
        > 0.999
        < -np.corrcoef(y, dose.table["estimate"])[0, 1]
    )
    assert "Changing region from north to south lowers sales" in second
    for level, row in levels.table.iterrows():
        assert (
            f"region: {level} {number(row['estimate'], '+')} ({number(row['low'], '+')}" in second
        )


def test_an_effect_on_a_chance_is_in_points_and_by_subgroup(show, smokers):
    data = datasets.load_nhefs()[["sex", "age", "quit", "died"]]
    graph = pd.DataFrame(combinations(data, 2), columns=["cause", "effect"])
    effect = estimate_effect(graph, data, "quit", "died", by="sex")
    told = text_of(show(smokers, effect), "article")
    assert "has no clear effect on the chance of died = yes, among all 1,629 rows" in told
    assert f"{number(100 * effect.estimate, '+')} percentage points" in told
    assert re.search("by sex female .* male ", told)


def test_an_effect_claims_no_more_than_its_range_allows(show, shop, shop_result):
    effect = estimate_effect(shop_result, shop, "price", "sales")
    endless = replace(effect, interval=(-inf, inf), table=effect.table.assign(low=-inf, high=inf))
    ruled_out = estimate_effect(
        pd.DataFrame({"cause": ["price"], "effect": ["sales"]}), shop, "sales", "price"
    )
    claims = show(shop_result, [endless, ruled_out]).locator("article h3").all_inner_texts()
    assert (
        "may or may not affect sales" in claims[0]
        and "taken to have no effect on price" in claims[1]
    )


def test_users_text_stays_text(show, shop):
    names = ["</script><u>{0}", '$x$ & "y" <!--', "<img src=x> &lt;"]
    data = shop.replace({"west": "<u>'west"}).set_axis(names, axis=1)
    result = learnt(data, priori_knowledge=Knowledge(tiers=[names[:1], ..., names[2:]])).result
    effects = [estimate_effect(result, data, name, names[2]) for name in names[:2]]
    effects.append(estimate_effect(result, data, *names[1:], by=names[0]))
    tab = show(result, effects)
    assert tab.locator(".node title").all_text_contents()[:3] == names
    focus(tab, result, names[2])
    assert set(tab.locator("#near b").all_inner_texts()) == set(names)
    assert tab.locator("u, img").count() == 0 and tab.locator("script").count() == 1
    assert names[0] in text_of(tab, "#assumed") and "from <u>'west to" in text_of(tab, "article")
    for effect in effects:
        effect.plot().figure.savefig(BytesIO())


def test_names_that_are_no_strings_are_told_apart(show, diamond):
    names = pd.Index([1, "1", ("x", 2), 0.123456789], dtype=object, tupleize_cols=False)
    knowledge = Knowledge(tiers=[[1], ..., [0.123456789]], forbidden=[(("x", 2), 1)])
    result = learnt(diamond.set_axis(names, axis=1), priori_knowledge=knowledge).result
    focus(tab := show(result), result, "1")
    assert tab.locator("#near b").all_inner_texts() == ["1", "1", "0.123456789"]
    assert "('x', 2) does not affect 1 directly" in text_of(tab, "#assumed")


def test_bad_effects_get_a_clear_error_and_no_file(shop, shop_result, smokers, tmp_path):
    effect = estimate_effect(shop_result, shop, "price", "sales")
    for bad in "price", [("price", "sales")], None, [effect, 2], effect.table, {"a": effect}:
        with pytest.raises(TypeError, match="effects takes a list of what estimate_effect returns"):
            shop_result.to_html(tmp_path / "page.html", bad)
    with pytest.raises(ValueError, match="'price', which is no concept of this graph"):
        smokers.to_html(tmp_path / "page.html", [effect])
    assert not (tmp_path / "page.html").exists()


def test_a_result_with_no_chances_has_no_slider_and_can_focus(show):
    result, effect = (
        pickle.loads((STORED / name).read_bytes())
        for name in ("format_1/result.pickle", "format_2/effect.pickle")
    )
    focus(tab := show(result, [effect]), result, "effect")
    listed, drawn = listed_and_drawn(tab)
    assert listed == drawn != [] and tab.locator("#least").count() == 0
    assert "cannot rank" in text_of(tab, "#next") and "nan" not in text_of(tab, "body").lower()
