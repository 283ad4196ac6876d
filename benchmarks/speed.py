"""Time every workflow beside its peer: python benchmarks/speed.py [hhv torrefaction nir plant trade web]"""

import compileall
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from harness import HERE, print_table

AREAS = ("hhv", "torrefaction", "nir", "plant", "trade", "web")
HEADERS = ("Work", "Interface", "Size", "Seconds", "Peak MB", "Peer", "Peer's seconds", "Times faster")


def row(timing):
    peak = timing.peak_mb and round(timing.peak_mb)
    peer = timing.peer_seconds
    ratio = [f"{peer:.3g}", f"{peer / timing.seconds:.1f}"] if peer else ["", ""]
    return timing.work, timing.interface, timing.size, f"{timing.seconds:.3g}", peak, timing.peer, *ratio


if __name__ == "__main__":
    compileall.compile_dir(HERE.parent / "src", quiet=1)  # as an installed package is
    for area in sys.argv[1:] or AREAS:
        with tempfile.TemporaryDirectory() as folder:
            print_table(HEADERS, map(row, import_module(f"speed_{area}").measure(Path(folder))))
