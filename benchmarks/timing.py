import time
from collections.abc import Callable
from statistics import median


def seconds(task: Callable[[int], object], rounds: int = 7) -> float:
    """The median, after a round to warm up. `task` takes the round's number, as a seed."""
    times = []
    for number in range(rounds + 1):
        began = time.perf_counter()
        task(number)
        times.append(time.perf_counter() - began)
    return median(times[1:])
