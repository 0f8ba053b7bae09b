"""The served app under a crowd: time, memory, the queue and visitors who leave. Linux only.

python -m benchmarks.crowd
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from subprocess import PIPE
from threading import Event

import charlm
from benchmarks.server import serving
from benchmarks.timing import seconds
from benchmarks.visitor import Busy, Visitor
from charlm.model.source import configured

POEM = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_seconds(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def together(visitors: int, task: Callable[[int], object], count: int) -> list[object]:
    with ThreadPoolExecutor(visitors) as pool:
        return list(pool.map(task, range(count)))


def twenty_visitors(url: str, count: int = 100) -> None:
    poet, began = charlm.load(configured("poem")), time.perf_counter()
    alone = [charlm.write_poem(poet, seed=seed).text for seed in range(count)]
    in_process = (time.perf_counter() - began) / count
    empty = seconds(lambda _: Visitor(url).call("check", poem="空"))
    began = time.perf_counter()
    served = together(20, lambda seed: Visitor(url).call("poem", seed=seed)["text"], count)
    each = (time.perf_counter() - began) / count
    same = sum(a == b for a, b in zip(alone, served, strict=True))
    print(
        f"20 visitors: {same} of {count} poems as when alone; {each * 1e3:.0f} ms each, against "
        f"{in_process * 1e3:.0f} in process and {empty * 1e3:.0f} for an empty call "
        f"({(each - empty) / in_process:.2f}x)"
    )


def poems_beside_novels(url: str, pid: int) -> None:
    def poem(seed: int) -> object:
        return Visitor(url).call("poem", seed=seed)

    def read_novels() -> None:
        while True:
            for _ in Visitor(url).stream("novel", length=5000):
                if leave.is_set():
                    return

    idle, leave = seconds(poem, 15), Event()
    with ThreadPoolExecutor(10) as pool:
        readers = [pool.submit(read_novels) for _ in range(10)]
        time.sleep(1)
        busy = seconds(poem, 15)
        leave.set()
    for reader in readers:
        reader.result()
    print(f"A poem beside 10 novels: {busy * 1e3:.0f} ms, {busy / idle:.1f}x an idle server's")
    loads = []
    for _ in range(4):
        before = cpu_seconds(pid)
        time.sleep(0.5)
        loads.append(f"{(cpu_seconds(pid) - before) / 0.5:.0%}")
    print("CPU in the half seconds after their readers left in mid-stream:", *loads)


def flood(url: str) -> None:
    def refusal_time(seed: int) -> float | None:
        began = time.perf_counter()
        try:
            Visitor(url).call("poem", seed=seed)
        except Busy:
            return time.perf_counter() - began
        return None

    refused = [t for t in together(200, refusal_time, 200) if isinstance(t, float)]
    after = seconds(lambda seed: Visitor(url).call("poem", seed=seed))
    print(
        f"200 at once: {len(refused)} told busy, in {median(refused):.2f} s "
        f"({max(refused):.2f} at most); the rest served; then {after * 1e3:.0f} ms a poem"
    )


def memory(url: str, pid: int) -> None:
    def request(number: int) -> None:
        """Each from a new visitor, of the page or of the API."""
        visitor = Visitor(url)
        match number % 25:
            case 0:
                visitor.arrive("en")
            case 1:
                visitor.use("write-poem")
            case 2:
                visitor.use("write-novel", {"length": 50})
            case 3 | 4 | 5:
                visitor.call("poem", candidates=2)
            case 6 | 7 | 8:
                visitor.call("novel", length=20)
            case _:
                visitor.call("check", poem=POEM)

    script = "import gradio; print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=PIPE, stdout=PIPE) as bare:
        assert bare.stdout
        bare.stdout.readline()
        imports = megabytes(bare.pid)
        bare.communicate(b"\n")
    sizes = [megabytes(pid)]
    for _ in range(5):
        together(8, request, 1000)
        sizes.append(megabytes(pid))
    print(
        f"MB: {imports:.0f} for gradio; the app, every 1,000 requests:",
        *map(round, sizes),
    )


if __name__ == "__main__":
    with serving() as (address, _, process):
        twenty_visitors(address)
        poems_beside_novels(address, process)
        flood(address)
        memory(address, process)
