"""The script that a buyer would write instead: python blend.py FEEDS.csv OUT.csv"""

import sys

import pandas as pd
from scipy.optimize import linprog

feeds = pd.read_csv(sys.argv[1])
walls = [(feeds["ash_dry"] - 0.7) * (1 - feeds["moisture"] / 100), 17 - feeds["lhv_ar"]]
bounds = [(0, stock) for stock in feeds["stock"]]
feeds["tonnes"] = linprog(feeds["price"], walls, [0, 0], [[1] * len(feeds)], [1000], bounds).x
feeds.to_csv(sys.argv[2], index=False)
