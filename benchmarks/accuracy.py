"""Measure every accuracy figure in the docs: python benchmarks/accuracy.py [hhv torrefaction nir plant]"""

import sys
from importlib import import_module

if __name__ == "__main__":
    for area in sys.argv[1:] or ("hhv", "torrefaction", "nir", "plant"):
        import_module(f"accuracy_{area}").main()
