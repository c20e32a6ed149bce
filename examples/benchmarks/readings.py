"""Ways to hand a table to a method that takes only a matrix.

A reading maps one column to an array of one or more. None uses the package's own reader, so that a
peer's result does not depend on our code.
"""

import cases
import numpy as np
import pandas as pd
from scipy.stats import norm, rankdata
from sklearn.decomposition import PCA
from sklearn.preprocessing import MultiLabelBinarizer

# Whole numbers with no more values than this may be codes for categories.
MOST_CODES = 20
# Lists and vectors are cut to this many components: the peers cannot search hundreds of columns.
COMPONENTS = 3


def is_wide(column):
    return isinstance(column.iloc[0], list | np.ndarray)


def is_categorical(column):
    if column.dtype.kind not in "iuf":
        return not is_wide(column)
    return column.nunique() <= MOST_CODES and (column.dropna() % 1 == 0).all()


def codes(column):
    return pd.factorize(column, sort=True)[0][:, None]


def numbers(column):
    if is_wide(column):
        labels = isinstance(column.iloc[0], list)
        cells = MultiLabelBinarizer().fit_transform(column) if labels else np.vstack(column)
        return PCA(COMPONENTS, random_state=0).fit_transform(cells)
    return column.to_numpy(float)[:, None] if column.dtype.kind in "iuf" else 1.0 * codes(column)


def normal_scores(column):
    return norm.ppf(rankdata(numbers(column), axis=0) / (len(column) + 1))


def every_level(column):
    return (
        np.eye(column.nunique())[codes(column)[:, 0]] if is_categorical(column) else numbers(column)
    )


def one_hot(column):
    return every_level(column)[:, 1:] if is_categorical(column) else numbers(column)


def typed(column):
    return codes(column) if is_categorical(column) else numbers(column)


def binned(column):
    """Categories as they are, and numbers cut into thirds."""
    if is_categorical(column):
        return codes(column)
    return np.hstack(
        [codes(np.digitize(x, np.quantile(x, [1 / 3, 2 / 3]))) for x in numbers(column).T]
    )


class Matrix:
    """A case's complete rows under a reading, less any constant column."""

    def __init__(self, case, reading):
        columns = [column for _, column in case.variables.dropna().items()]
        parts = [reading(column) for column in columns]
        values = np.hstack(parts)
        varies = np.ptp(values, axis=0) > 0
        source = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])[varies]
        node_of = pd.Index(case.nodes).get_indexer(cases.owners(case.variables, case.concepts))
        self.values = np.ascontiguousarray(values[:, varies])
        self.categorical = np.flatnonzero(
            np.array([*map(is_categorical, columns)])[source]
        ).tolist()
        self.membership = np.eye(len(case.nodes))[node_of[source]]

    def by_node(self, matrix):
        """Sums a matrix over the columns of each pair of different nodes."""
        sums = self.membership.T @ matrix @ self.membership
        np.fill_diagonal(sums, 0)
        return sums
