"""The script that a lab would write instead: python hhv.py FOREST.pickle IN OUT, as CSV or xlsx"""

import pickle
import sys
from pathlib import Path

import pandas as pd

forest = pickle.loads(Path(sys.argv[1]).read_bytes())
workbook = sys.argv[2].endswith(".xlsx")
fuels = pd.read_excel(sys.argv[2], engine="calamine") if workbook else pd.read_csv(sys.argv[2])
fuels["hhv_dry"] = forest.predict(fuels[forest.feature_names_in_])
fuels["lhv_dry"] = fuels["hhv_dry"] - 0.2122 * fuels["hydrogen"] - 0.0008 * (fuels["oxygen"] + fuels["nitrogen"])
fuels["hhv_ar"] = fuels["hhv_dry"] * (1 - fuels["moisture"] / 100)
fuels["lhv_ar"] = fuels["lhv_dry"] * (1 - fuels["moisture"] / 100) - 0.02443 * fuels["moisture"]
if workbook:
    fuels.to_excel(sys.argv[3], index=False, engine="xlsxwriter")
else:
    fuels.to_csv(sys.argv[3], index=False)
