"""The sizes that several parts of the package go by."""

# A level or a shared value with fewer rows than this is too rare to be predicted.
RARE_ROWS = 5
# A spread or a share that is taken from fewer rows than this is mostly chance.
FEW_ROWS = 20
# Whatever is done many times, or needs only a rough answer, is done on this many rows.
SAMPLE_ROWS = 2000
# Tests that more rows would only slow are made on this many, and other work in parts of this size.
LONG_ROWS = 10_000
# A working array or a cache holds about this many numbers.
WORKING_CELLS = 2_000_000
# A concept counts with at most this many of its columns or levels where each of them costs time.
WIDE = 32
# A value this many deviations from the mean is far out.
FAR = 5
# A share of a variance under this is rounding error.
EXACT = 1e-9
