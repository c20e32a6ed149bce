"""The README's figures, from the same stored runs as the tables in docs/."""

import cases
import groups
import numpy as np
from boards import arrow_cells, best_by_order, best_peer
from chances import between_tiers
from pages import markdown, percent, table
from records import measure, total
from speed import linear_rivals, race_times

REAL = {
    "light tunnel": "light_tunnel",
    "Sachs": "sachs",
    "Danube floods": "danube",
    "Adult": "adult",
}


def accuracy():
    rows = {label: groups.public()[name] for label, name in REAL.items()}
    rows |= {f"simulated networks, {label}": keys for label, keys in groups.networks().items()}
    body = []
    for label, keys in rows.items():
        # Only the equivalence class of a linear-Gaussian graph can be known.
        metric = "cpdag" if "Gaussian" in label else "shd"
        body.append([
            label + " (equivalence classes)" * (metric == "cpdag"),
            total("NotearsRIT", keys, metric),
            best_peer(keys, metric).rpartition(",")[0] + ")",
            sum(cases.facts(key).truth.sum() for key in keys),
        ])  # fmt: skip
    return markdown(["data", "`NotearsRIT`", "best peer", "empty graph"], body)


def directions():
    keys = cases.unseen_keys()
    alone, named = (
        np.array([edge[1] for key in keys for edge in measure(between_tiers, key)[way]])
        for way in ("data", "names")
    )
    name, best = best_by_order(keys)
    return (
        f"On {len(keys)} real tables that played no part in any fit, "
        f"{percent(alone.sum(), len(alone))} of our arrows agree with the tables' model-labelled "
        f"order, and {percent(named.sum(), len(named))} with the help of the columns' names. "
        f"The best peer, {name}, has {arrow_cells(best)[1]}."
    )


def speed():
    ours, *theirs = race_times(cases.on_networks("linear", 1), rivals := linear_rivals())
    others = " and ".join(f"{name} {seconds:.1f} s" for name, seconds in zip(rivals, theirs))
    return f"On five linear networks and one thread, `learn` takes {ours:.1f} s, {others}."


@table
def headlines(full):
    return "\n\n".join([accuracy(), directions(), speed()])
