"""What the charts share."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

# Behind a blue line.
PALE = "#D6E6F2"


def axes_for(rows: int | None) -> Axes:
    """New axes with half an inch for each of `rows`, or else of the usual size."""
    width, height = plt.rcParams["figure.figsize"]
    size = width, height if rows is None else 2 + rows / 2
    return plt.subplots(figsize=size, layout="constrained")[1]
