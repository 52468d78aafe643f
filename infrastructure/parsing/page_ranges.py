from collections.abc import Iterable
from itertools import groupby


def page_ranges(numbers: Iterable[int]) -> str:
    """As in "2, 5-9"."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
