"""Tables for rows with gaps, times, subjects and conditions."""

from itertools import product

import cases
import peer_store
import special_peers
from pages import markdown, share, table
from records import run, seconds, total

KINDS = ["gauss", "uniform", "nonlinear"]
SEEDS = range(3)


def best_of(peers, keys, fields=("shd",)):
    """The setting with the fewest errors, chosen with hindsight among those that finished."""
    records = [peer_store.fetch(peers, key) for key in keys]
    errors, time, name = min(
        (
            (
                sum(r[name][f] for r in records for f in fields),
                sum(r[name]["seconds"] for r in records),
                name,
            )
            for name in peers
            if not any("status" in r[name] for r in records)
        ),
        default=(None, None, None),
    )
    return f"{errors} ({name}, {time:.1f} s)" if name else "none finished"


def decided_right(keys):
    runs = [run("NotearsRIT", key) for key in keys]
    right = sum((r.decided() & r.truth).sum() for r in runs)
    return share(right, right + sum((r.decided() & r.truth.T).sum() for r in runs))


def edges(keys):
    return total("empty graph", keys)


@table
def gaps(full):
    rows = []
    for kind, dependent in product(["linear", "nonlinear"], [False, True]):
        whole = [(f"random {kind}", d, 3 * d // 2, 1000, s) for d in (12, 24) for s in range(5)]
        keys = [("gaps", dependent, *key) for key in whole]
        rows.append([
            kind, "by another column" if dependent else "at random", edges(whole),
            total("NotearsRIT", whole), total("NotearsRIT", keys), decided_right(keys),
            seconds("NotearsRIT", keys) / seconds("NotearsRIT", whole),
            best_of(special_peers.GAPS, keys),
        ])  # fmt: skip
    header = ["data", "gaps", "true edges", "SHD, whole", "SHD, gaps", "decided and right"]
    return markdown([*header, "times as long", "best peer's SHD"], rows)


@table
def series(full):
    rows, fields = [], ("shd", "lagged_errors")
    for kind, d in product(KINDS, (10, 30)):
        keys = [("series", kind, d, 1000, seed) for seed in SEEDS]
        errors = total("NotearsRIT", keys) + sum(
            run("NotearsRIT", k)["lagged_errors"] for k in keys
        )
        rows.append([
            kind, d, edges(keys) + sum(len(cases.load(key).lagged) for key in keys),
            f"{errors} ({seconds('NotearsRIT', keys):.1f} s)", decided_right(keys),
            best_of(special_peers.PCMCI, keys, fields),
            best_of(special_peers.VAR_LINGAM, keys, fields),
        ])  # fmt: skip
    header = ["data", "variables", "true edges", "our errors", "decided and right"]
    return markdown([*header, "PCMCI+", "VAR-LiNGAM"], rows)


@table
def subjects(full):
    rows = []
    for kind in KINDS:
        keys = [("subjects", kind, 10, 1000, visits, s) for visits in (5, 20) for s in SEEDS]
        untold = total("NotearsRIT", [("untold", *key) for key in keys])
        rows.append([kind, edges(keys), total("NotearsRIT", keys), decided_right(keys), untold])
    return markdown(["data", "true edges", "SHD", "decided and right", "SHD, no keyword"], rows)


def experiment_cells(told, untold, peers):
    found = targets = shifts = 0
    for with_targets, without in zip(told, untold):
        given = cases.load(with_targets).keywords["interventions"]
        true = {(condition, concept) for condition, own in given.items() for concept in own}
        seen = set(map(tuple, run("NotearsRIT", without)["shifts"]))
        found, targets, shifts = found + len(true & seen), targets + len(true), shifts + len(seen)
    return [
        edges(told), total("NotearsRIT", told), total("NotearsRIT", untold),
        f"{found} of {targets}, among {shifts} shifts", decided_right(told + untold),
        best_of(peers, told),
    ]  # fmt: skip


@table
def experiments(full):
    rows = []
    for kind in "gauss", "nonlinear":
        told, untold = (
            [("experiments", is_told, kind, d, 3000, seed) for d in (10, 20) for seed in SEEDS]
            for is_told in (True, False)
        )
        rows.append([kind, *experiment_cells(told, untold, special_peers.GIES)])
    for path in sorted(cases.public().glob("*/targets.json")):
        told, untold = ([("conditions", path.parent.name, is_told)] for is_told in (True, False))
        peers = special_peers.GIES | special_peers.GIES_ON_LOGS
        rows.append([path.parent.name, *experiment_cells(told, untold, peers)])
    header = ["data", "true edges", "SHD", "SHD, no targets", "targets found", "decided and right"]
    return markdown([*header, "GIES, with the targets"], rows)
