"""What each environment has of its own in an additive mechanism."""

import numpy as np

from castle_rit.kernels.arrays import BASE_CHARGE, COPIES, START, STEP, WIDTH, opened
from castle_rit.kernels.charges import edge_charge
from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.entropy import entropy
from castle_rit.kernels.signatures import Indices, Matrix, Vector

# What an environment has of its own. Each includes those before it.
SAME, LEVEL, SPREAD, CAUSES = range(4)
# The columns of `found`: what differs, its gain, and that environment's line and deviation.
CHANGE, EVIDENCE, INTERCEPT, SLOPE, DEVIATION = range(5)
# The columns of an environment's moments, of the child y and of what its parents predict, f.
# The last two are its indicator's weight in the regression, and its residuals' fourth powers.
COUNT, MEAN_F, MEAN_Y, FF, FY, YY, WEIGHT, FOURTH = range(8)
# A spread is not estimated from fewer rows than this.
LEAST_ROWS = 10
# So many of the largest environments are each tried as the usual one.
STARTS = 4


@compiled
def shifted_cost(
    handle: int,
    child: int,
    target: int,
    environment: int,
    terms: Indices,
    weights: Vector,
    kept: Indices,
    own: Vector,
    residual: Vector,
    bars: Vector,
    found: Matrix,
    scaled: Vector,
) -> tuple[float, float]:
    """From a regression with the environment among its parents: the noise's cost, and what to add
    to the charge. Leaves the noise in `scaled`, with one spread.
    """
    arrays, n, count = opened(handle), len(own), len(bars)
    first = arrays.spans[arrays.levels[0, environment], START]
    codes = arrays.bins[arrays.features[0, first]]
    moments = np.zeros((count, 8))
    fitted = np.empty(n)
    for t in range(len(terms)):
        if first <= terms[t] < first + count - 1:
            moments[terms[t] - first + 1, WEIGHT] = weights[t]
    for i in range(n):
        row = moments[codes[kept[i] if len(kept) else i]]
        f = fitted[i] = own[i] - residual[i] - row[WEIGHT]
        row[COUNT] += 1
        row[MEAN_F] += f
        row[MEAN_Y] += own[i]
        row[FOURTH] += residual[i] ** 4
        row[FF], row[FY], row[YY] = row[FF] + f * f, row[FY] + f * own[i], row[YY] + own[i] ** 2
    floor, kurtosis = arrays.noises[target, STEP] ** 2 / 12 + 1e-10, 0.0
    for row in moments:
        size = max(row[COUNT], 1.0)
        row[MEAN_F], row[MEAN_Y] = row[MEAN_F] / size, row[MEAN_Y] / size
        row[FF] = max(row[FF] - size * row[MEAN_F] ** 2, 0.0) + 1e-9
        row[FY] -= size * row[MEAN_F] * row[MEAN_Y]
        row[YY] += size * (floor - row[MEAN_Y] ** 2)
        kurtosis += row[FOURTH] * size**2 / (row[YY] - 2 * row[FY] + row[FF]) ** 2 / n
    # Heavy tails make a variance less certain than a normal law would have it.
    dispersion, best, least = max(1.0, (kurtosis - 1) / 2), 0, np.inf
    for start in range(min(count, STARTS)):
        # Of two environments, only the user's word can make the larger one the exception.
        is_open = count > 2 or bars[start] > bars[0]
        if start == 0 or (is_open and moments[start, COUNT] >= LEAST_ROWS):
            cost, charge = _alternate(moments, bars, dispersion, start, found)
            if cost + charge < least - 1e-3:
                best, least = start, cost + charge
    _, charge = _alternate(moments, bars, dispersion, best, found)
    cost = 0.0
    for e in range(count):
        cost += moments[e, COUNT] * np.log(found[e, DEVIATION])
    for i in range(n):
        row = found[codes[kept[i] if len(kept) else i]]
        scaled[i] = (own[i] - row[INTERCEPT] - row[SLOPE] * fitted[i]) / row[DEVIATION]
    step, copies = arrays.noises[target, STEP], arrays.noises[target, COPIES]
    cost += entropy(scaled, step, copies, scaled[:0], scaled[:0])
    paid_already = edge_charge(
        arrays.numbers[0, BASE_CHARGE],
        arrays.spans[arrays.levels[0, environment], WIDTH],
        arrays.surcharges[child, environment],
    )
    return cost, charge - paid_already


@inner
def _alternate(
    moments: np.ndarray, bars: np.ndarray, dispersion: float, start: int, found: np.ndarray
) -> tuple[float, float]:
    """Alternate between what each environment has of its own, and what the others share."""
    for e in range(len(bars)):
        found[e, CHANGE] = SAME if e == start else SPREAD
    cost = charge = 0.0
    for _ in range(3):
        rows, mean_f, mean_y, ff, fy, shared, squares = 1e-9, 0.0, 0.0, 1e-9, 1e-9, 1e-9, 1e-20
        for e in range(len(bars)):
            row, same = moments[e], found[e, CHANGE] == SAME
            rows += same * row[COUNT]
            mean_f = mean_f + same * row[COUNT] * row[MEAN_F]
            mean_y = mean_y + same * row[COUNT] * row[MEAN_Y]
        for e in range(len(bars)):
            row, between = moments[e], (found[e, CHANGE] == SAME) * moments[e, COUNT]
            if found[e, CHANGE] < CAUSES:
                ff += row[FF] + between * (row[MEAN_F] - mean_f / rows) ** 2
                fy += row[FY] + between * (row[MEAN_F] - mean_f / rows) * (
                    row[MEAN_Y] - mean_y / rows
                )
        slope = fy / ff if ff > 1e-4 else 1.0
        intercept = (mean_y - slope * mean_f) / rows
        for e in range(len(bars)):
            row = moments[e]
            if found[e, CHANGE] < SPREAD:
                shared += row[COUNT]
                squares += row[YY] - 2 * slope * row[FY] + slope**2 * row[FF]
                offset = row[MEAN_Y] - intercept - slope * row[MEAN_F]
                squares += (found[e, CHANGE] == SAME) * row[COUNT] * offset**2
        variance, cost, charge = max(squares / shared, 1e-12), 0.0, 0.0
        for e in range(len(bars)):
            row, out, size = moments[e], found[e], max(moments[e, COUNT], 1.0)
            within = max(row[YY] - 2 * slope * row[FY] + slope**2 * row[FF], 1e-12)
            refitted = max(row[YY] - row[FY] ** 2 / row[FF], 1e-12)
            offset = row[MEAN_Y] - intercept - slope * row[MEAN_F]
            level = size * offset**2 / (2 * variance) * (row[COUNT] > 0)
            # Far from the others, an environment's level is as uncertain as the slope makes it.
            leverage = (out[CHANGE] != SAME) * size * (row[MEAN_F] - mean_f / rows) ** 2 / ff
            level /= 1 + leverage * (ff > 1e-4)
            spread = within / (2 * variance) - size / 2 * (1 + np.log(within / size / variance))
            causes = size / 2 * np.log(within / refitted)
            change, saving, gain, paid = SAME, 0.0, 0.0, 0.0
            for kind in range(LEVEL, CAUSES + 1 if size >= LEAST_ROWS else SPREAD):
                price = bars[e] + (kind - 1) * (np.log(size) / 2 + 1)
                worth = level + (kind >= SPREAD) * spread / dispersion + (kind == CAUSES) * causes
                if worth - price > saving and e != start:
                    change, saving, gain, paid = kind, worth - price, worth, price
            out[CHANGE], out[EVIDENCE] = change, gain
            out[SLOPE] = row[FY] / row[FF] if change == CAUSES else slope
            out[INTERCEPT] = row[MEAN_Y] - out[SLOPE] * row[MEAN_F] if change else intercept
            out[DEVIATION] = (
                np.sqrt((refitted if change == CAUSES else within) / size / variance)
                if change >= SPREAD
                else 1.0
            )
            cost += size / 2 * np.log(variance) + within / (2 * variance) + level - gain
            charge += paid
    return cost, charge
