"""What the benchmarks share: the reference data, timers, and the form of a result.

Each `speed_AREA.py` has `measure(folder) -> Iterator[Timing]`, which may write into `folder`; `speed.py` runs them all.
Each `accuracy_AREA.py` has `main()`, which prints Markdown tables; `accuracy.py` runs them all.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
DATA = Path(os.environ.get("BIOCALOR_DATA", HERE.parent.parent / "shared" / "data"))
BIOCALOR = [sys.executable, "-m", "biocalor"]

# A child's peak memory starts at its parent's, so a small process stands between the benchmark and the command.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Timing:
    work: str
    interface: str
    size: str
    seconds: float
    peak_mb: float | None = None
    peer: str = ""
    peer_seconds: float | None = None


def time_call(function: Callable[[], object], repeats: int = 3) -> float:
    """The median time of a call, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_process(command: Sequence[object], repeats: int = 3, statuses: Sequence[int] = (0, 1)) -> tuple[float, float]:
    """The median time in seconds and the peak memory in MB of a whole process. Status 1 means bad rows."""
    runs = []
    for _ in range(repeats):
        run = subprocess.run([sys.executable, "-c", _LAUNCHER, *map(str, command)], capture_output=True, text=True)
        if run.returncode not in statuses or "Traceback" in run.stderr:
            raise RuntimeError(run.stderr)
        runs.append([float(figure) for figure in run.stdout.split()])
    return statistics.median(seconds for seconds, _ in runs), max(peak for _, peak in runs)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, a row at a time."""
    print(f"\n| {' | '.join(headers)} |\n{'|---' * len(headers)}|")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
