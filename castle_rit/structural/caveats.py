"""What an answer of the model rests on, in sentences."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from castle_rit._runtime.notices import DataWarning, UndecidedWarning, listing
from castle_rit.features.scales import TAIL
from castle_rit.structural.codings import Encoded, Numbers
from castle_rit.structural.network import Network
from castle_rit.structural.outline import NamedEdge

Caveat = tuple[str, type[Warning]]


@dataclass(frozen=True)
class Doubts:
    undecided: tuple[NamedEdge, ...]
    confounded: tuple[NamedEdge, ...]

    def about(self, network: Network, nodes: Collection[int]) -> Iterator[Caveat]:
        """Those that touch these nodes."""
        names = {network.nodes[j].name for j in nodes}
        if edges := [f"{a} -> {b}" for a, b in self.undecided if {a, b} & names]:
            text = f"This rests on directions that the data did not settle: {listing(edges)}."
            yield text, UndecidedWarning
        if pairs := [f"{a} and {b}" for a, b in self.confounded if {a, b} & names]:
            text = f"A hidden common cause of {listing(pairs)} is on the way, and may bias this."
            yield text, DataWarning


def extrapolations(
    network: Network, cells: Mapping[int, np.ndarray], chosen: Collection[int]
) -> Iterator[Caveat]:
    """The causes that lie outside the data's range: in any row if they are among the `chosen`,
    and otherwise in more than a few."""
    found = []
    for j, own in cells.items():
        node = network.nodes[j]
        share = node.is_outside(own).mean() if network.links.out_degree(j) and len(own) else 0
        if share > TAIL * (j not in chosen):
            span = ""
            if isinstance(node.coding, Numbers):
                (ends,) = node.coding.decode(np.array([node.usual.low, node.usual.high])).values()
                span = " ({:.4g} to {:.4g})" if ends.dtype.kind in "fi" else " ({} to {})"
                span = span.format(*ends)
            found.append(
                f"{node.name!r}{span} in {share:.0%} of the rows".replace(" 0%", " under 1%")
            )
    if found:
        rest = f"; and {len(found) - 3} more" * (len(found) > 3)
        text = f"Outside the range seen, so their effects are extrapolated: {'; '.join(found[:3])}"
        yield f"{text}{rest}.", DataWarning


def trends(network: Network, rows: int) -> Iterator[Caveat]:
    """The concepts whose trend a sample of so many rows carries past the data's last time."""
    context = network.context
    if (k := context.trend) is None:
        return
    last = (min(context.length or rows, rows) - 1) / context.units[k]
    if names := [
        node.name
        for node in network.nodes.values()
        if k in node.ranges and (last > node.ranges[k][-1] + 1e-9).any()
    ]:
        text = "The sample runs past the data's last time, so it extrapolates a trend in"
        yield f"{text} {listing(names)}.", DataWarning


def compressions(network: Network, nodes: Collection[int]) -> Iterator[Caveat]:
    if names := [network.nodes[j].name for j in nodes if network.nodes[j].is_compressed]:
        yield f"A compressed concept is given as its components: {listing(names)}.", DataWarning


def new_levels(network: Network, encoded: Mapping[int, Encoded]) -> Iterator[Caveat]:
    if names := [network.nodes[j].name for j, own in encoded.items() if own.novel.any()]:
        text = f"A level that the data never had is taken for a gap, in {listing(names)}."
        yield text, DataWarning


def new_subjects(rows: int) -> Iterator[Caveat]:
    if rows:
        where = f"{rows:,} row{'s' * (rows > 1)}"
        yield f"The new subjects in {where} are taken to be average ones.", DataWarning
