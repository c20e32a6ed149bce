"""Real incidents whose causes are known: each set gives its normal rows, graph and incidents."""

import json
from typing import NamedTuple

import pandas as pd
from cases import public

from castle_rit import NotearsRIT


class System(NamedTuple):
    normal: pd.DataFrame
    graph: object
    """A frame of edges, or a learner."""
    incidents: list
    """Each one's rows, and the columns that count as its cause."""
    target: str | None = None


def petshop():
    data, cases, calls = (
        pd.read_csv(public("petshop", f"{name}.csv")) for name in ("data", "cases", "truth")
    )
    for metric, own in cases.groupby("metric"):
        columns = data.filter(regex=rf"\|{metric}$").rename(columns=lambda c: c.split("|")[0])
        rows = dict(list(columns.groupby(data["case"])))
        incidents = [(rows[case.case], {case.root_cause}) for case in own.itertuples()]
        yield System(rows["normal"], calls, incidents, own["target"].iloc[0])


def sock_shop():
    data, cases = (pd.read_csv(public("sock_shop", f"{name}.csv")) for name in ("data", "cases"))
    for case in cases.itertuples():
        own = data[data["case"] == case.case]
        rows = dict(list(own.drop(columns=["case", "phase", "time"]).groupby(own["phase"])))
        causes = {name for name in data if name.split("_")[0] == case.root_cause}
        yield System(rows["normal"], NotearsRIT(n_jobs=1), [(rows["anomalous"], causes)])


def tunnel_experiments():
    """The observational rows, the true graph, and each experiment's rows and target."""
    folder = public("light_tunnel_conditions")
    data, targets = (
        pd.read_csv(folder / "data.csv"),
        json.loads((folder / "targets.json").read_text()),
    )
    rows = dict(list(data.drop(columns="condition").groupby(data["condition"])))
    experiments = [(rows[name], *own) for name, own in targets.items() if own]
    return rows["reference"], pd.read_csv(folder / "truth.csv"), experiments


def light_tunnel():
    normal, graph, experiments = tunnel_experiments()
    singles = [
        (rows.iloc[[at]], {cause}) for rows, cause in experiments for at in range(0, 800, 40)
    ]
    yield System(normal, graph, singles)


SETS = {"PetShop": petshop, "Sock Shop": sock_shop, "light tunnel, one row": light_tunnel}
