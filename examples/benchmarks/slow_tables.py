"""The slow peers' tables, which are made only when asked for by name."""

import cases
import groups
import peer_store
from accuracy import NETWORK_HEADER
from cases import on_networks
from pages import markdown, table
from records import Unfinished, run
from simulations import IID_LINEAR, IID_NONLINEAR
from slow_peers import ON_MIXED, SLOW_PEERS
from speed import PHASE1_SETS


def record(name, key):
    return peer_store.fetch({name: SLOW_PEERS[name]}, key)[name]


def total(name, keys, field="shd"):
    for key in keys:
        if status := record(name, key).get("status"):
            raise Unfinished(f"{name} on {key}: {status}")
    return sum(record(name, key)[field] for key in keys)


@table
def slow_networks(full):
    def cell(name, kind, field):
        too_slow = (name, kind) == ("Notears", "linear") and not full
        return "" if too_slow else total(name, on_networks(kind, 5), field)

    columns = [(kind, field) for kind in ("linear", "nonlinear") for field in ("shd", "cpdag")]
    names = ["Notears", "DirectLiNGAM", "PC", "DAGMA"]
    return markdown(NETWORK_HEADER, [[n, *(cell(n, *column) for column in columns)] for n in names])


@table
def slow_ges(full):
    rows = []
    for kind in "linear", "nonlinear":
        keys = on_networks(kind, 5 if full else 1)
        done = [key for key in keys if "status" not in record("GES", key)]
        late = ", ".join(sorted({key[1] for key in keys if key not in done})) or "none"
        rows.append(
            [kind, late, len(done), f"{total('GES', done)} ({total('GES', done, 'cpdag')})"]
        )
    return markdown(["data", "out of time", "runs finished", "GES (CPDAG)"], rows)


@table
def slow_iid(full):
    rows = []
    for kind in IID_LINEAR + IID_NONLINEAR:
        name = "Notears" if kind in IID_LINEAR else "NotearsNonlinear"
        rows.append(
            [kind, name, *(total(name, groups.iid()[f"{kind}, d = {d}"]) for d in (10, 20))]
        )
    return markdown(["data", "learner", "d = 10", "d = 20"], rows)


@table
def slow_traits(full):
    names = ["DirectLiNGAM", "PC"]
    rows = [[label, *(total(n, keys) for n in names)] for label, keys in groups.traits().items()]
    return markdown(["trait", *names], rows)


@table
def slow_mixed(full):
    return markdown(["method", "SHD"], [[name, total(name, groups.MIXED)] for name in ON_MIXED])


@table
def slow_public(full):
    numeric, labelled = ["Notears", "DirectLiNGAM", "PC"], ["PC, binned"]
    tried = dict.fromkeys(["sachs", "light_tunnel"], numeric)
    tried |= dict.fromkeys(["lucas", "asia", "adult"], labelled)
    rows = [
        [
            data,
            *(
                total(n, [("public", data, "truth")]) if n in names else ""
                for n in numeric + labelled
            ),
        ]
        for data, names in tried.items()
    ]
    return markdown(["data", *numeric, *labelled], rows)


@table
def slow_speed(full):
    def row(name, label, keys):
        known = cases.facts(keys[0]).known == "graph"
        return [
            name,
            label,
            f"{total(name, keys, 'seconds'):.0f}",
            total(name, keys) if known else "",
        ]

    rows = [row(name, *sets) for name, sets in PHASE1_SETS.items()]
    rows.append(row("DirectLiNGAM", *PHASE1_SETS["Notears"]))
    for key in ("public", "adult", "truth"), ("public", "dutch", "truth_partial"):
        rows.append(row("PC, binned", key[1], [key])[:3])
    wide = record("Notears, with a limit", ("iid", "gauss", 100, 0))
    rows.append(["Notears", "100 columns, 200 edges", wide.get("status") or wide["seconds"]])
    return markdown(["method", "data", "seconds", "SHD"], rows)


@table
def slow_ratios(full):
    rows, gaps = [], []
    for name, (_, keys) in PHASE1_SETS.items():
        ours = {key: run(f"{name} phase 1, raw", key) for key in keys}
        overall = total(name, keys, "seconds") / sum(r["seconds"] for r in ours.values())
        least = min(record(name, key)["seconds"] / ours[key]["seconds"] for key in keys)
        rows.append([name, f"{overall:.0f}", "" if name == "Notears" else f"{least:.0f}"])
        if name == "Notears":
            gaps = [ours[key]["objective"] / record(name, key)["objective"] - 1 for key in keys]
    return (
        f"{markdown(['model', 'times faster', 'least on any set'], rows)}\n\n"
        f"The linear objective differs from gCastle's by {min(gaps):+.2%} to {max(gaps):+.2%}."
    )
