"""The scoreboard's tables: `NotearsRIT` beside the best of the fast peers."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import cases
import peer_store
import peers
import scoring
from groups import GROUPS
from pages import TABLES, markdown, percent, share
from records import run

OUR_HEADER = ["true edges", "SHD", "CPDAG SHD", "extra, missing, reversed", "decided"]
OUR_HEADER += ["decided and right", "poor fit", "CPU s"]
# Real tables have exact relations and rare labels, on which most settings fail now and then.
LEAST_FINISHED = 0.9


def prepare(group, jobs):
    """Makes our missing runs, `jobs` at a time."""
    keys = [key for row in GROUPS[group]().values() for key in row]
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        list(pool.map(run, ["NotearsRIT"] * len(keys), keys))


def peer_sums(keys):
    """Each suited peer's figures, summed over the cases that it "finished"."""
    suited = peers.suited(keys)
    sums = {name: Counter() for name in suited}
    for key in keys:
        for name, record in peer_store.fetch(suited, key).items():
            if "status" not in record:
                sums[name].update({k: v for k, v in record.items() if k != "hardware"}, finished=1)
    return sums


def best_peer(keys, field, pick=min):
    """One setting for the whole row, chosen with hindsight among those that finished it."""
    sums = {name: s for name, s in peer_sums(keys).items() if s["finished"] == len(keys)}
    if not sums:
        return "none finished"
    best = pick(s[field] for s in sums.values())
    seconds, name = min((s["seconds"], name) for name, s in sums.items() if s[field] == best)
    return f"{best} ({name}, {seconds:.2f} s)"


def our_cells(keys):
    runs = [run("NotearsRIT", key) for key in keys]
    edges = sum(r.truth.sum() for r in runs)
    if statuses := sorted({r.status for r in runs if r.status}):
        return [edges, ", ".join(statuses), *[""] * (len(OUR_HEADER) - 2)]
    shd, cpdag, *errors = (
        sum(r.score(metric) for r in runs)
        for metric in ("shd", "cpdag", "extra", "missing", "reversed")
    )
    found = sum(len(r["graph"]) for r in runs)
    right = sum((r.decided() & r.truth).sum() for r in runs)
    wrong = sum((r.decided() & r.truth.T).sum() for r in runs)
    return [
        edges,
        shd,
        cpdag,
        ", ".join(map(str, errors)),
        share(sum(r.decided().sum() for r in runs), found),
        share(right, right + wrong),
        percent(sum(r["poor_fits"] for r in runs), found),
        sum(r["seconds"] for r in runs),
    ]


def recall_line(label, keys):
    ours = run("NotearsRIT", keys[0])
    if ours.status:
        return f"{label}: {ours.status}."
    found = scoring.scores(ours.matrix(), cases.facts(ours.key))
    return (
        f"{label}: of the {ours.truth.sum()} known edges, {found['joined']} are found and "
        f"{found['forwards']} point the known way, in {ours['seconds']:.2f} s. The best peers "
        f"reach {best_peer(keys, 'joined', max)} and {best_peer(keys, 'forwards', max)}."
    )


def graph_board(rows):
    whole = {label: keys for label, keys in rows.items() if cases.facts(keys[0]).known == "graph"}
    body = [
        [label, *our_cells(keys), best_peer(keys, "shd"), best_peer(keys, "cpdag")]
        for label, keys in whole.items()
    ]
    recalls = [recall_line(label, keys) for label, keys in rows.items() if label not in whole]
    header = ["data", *OUR_HEADER, "best peer's SHD", "best peer's CPDAG SHD"]
    return "\n\n".join([markdown(header, body), *recalls])


def order_board(keys):
    runs = [run("NotearsRIT", key) for key in keys]
    done, graph, decided = [r for r in runs if not r.status], Counter(), Counter()
    for r in done:
        graph.update(scoring.scores(r.matrix(), cases.facts(r.key)))
        decided.update(scoring.scores(r.matrix("partial"), cases.facts(r.key)))
    times = [(r["seconds"], r.key[1]) for r in done]
    ours = ["`NotearsRIT`", len(done), graph["joined"], percent(graph["forwards"], graph["joined"])]
    rows = [[*ours, *arrow_cells(decided), float(sum(seconds for seconds, _ in times))]]
    if found := best_by_order(keys):
        name, best = found
        peer = [f"best peer: {name}", best["finished"], best["joined"], ""]
        rows.append([*peer, *arrow_cells(best), best["seconds"]])
    header = ["method", "tables finished", "edges between tiers", "right", "decided"]
    longest = "{:.1f} s, on {}".format(*max(times)) if times else "n/a"
    left = ", ".join(f"{r.key[1]} ({r.status})" for r in runs if r.status) or "none"
    return (
        f"{markdown([*header, 'decided and right', 'CPU s'], rows)}\n\n"
        f"Our longest time is {longest}. Of the {len(keys)} tables, we leave unfinished: {left}.\n"
        "Our probabilities were fitted on ordered tables. calibrate.py leaves each out in turn."
    )


def best_by_order(keys):
    """The name and sums of the peer with the largest share of its arrows right, if any finishes."""
    sums = peer_sums(keys).items()
    able = [(name, s) for name, s in sums if s["finished"] >= LEAST_FINISHED * len(keys)]
    return max(able, key=lambda item: item[1]["forwards"] / max(directed(item[1]), 1), default=None)


def directed(sums):
    return sums["forwards"] + sums["backwards"]


def arrow_cells(sums):
    return [percent(directed(sums), sums["joined"]), share(sums["forwards"], directed(sums))]


def board(group):
    rows = GROUPS[group]()
    return order_board(rows[group]) if group == "ordered" else graph_board(rows)


def every_peer(group):
    """All the settings that the best peer is chosen from. It runs nothing of ours."""
    rows = []
    for label, keys in GROUPS[group]().items():
        for name, sums in peer_sums(keys).items():
            finished, seconds = sums.pop("finished", 0), sums.pop("seconds", "")
            figures = ", ".join(f"{field} {value}" for field, value in sums.items())
            rows.append([label, name, f"{finished} of {len(keys)}", figures, seconds])
    return markdown(["data", "peer", "finished", "figures", "CPU s"], rows)


# The probabilities are fitted on the ordered tables, so calibrate.py reports on those.
TABLES.update({g: lambda full, g=g: board(g) for g in GROUPS if g != "ordered"})
