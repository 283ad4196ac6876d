"""The script that a buyer would write instead: python deliveries.py LOADS.csv LAB.csv OUT.csv"""

import sys

import pandas as pd

loads, lab = (pd.read_csv(path, parse_dates=["date"]).sort_values("date") for path in sys.argv[1:3])
lab["lhv_dry"] = (
    lab["hhv_dry"]
    - 0.2122 * lab["hydrogen_dry"]
    - 0.0008 * (100 - lab["ash_dry"] - lab["carbon_dry"] - lab["hydrogen_dry"])
)
lab = lab[["date", "supplier", "fuel_type", "lhv_dry", "carbon_dry"]]
loads = pd.merge_asof(loads, lab, on="date", by=["supplier", "fuel_type"], tolerance=pd.Timedelta(days=90))
dry = 1 - loads["moisture"] / 100
loads["lhv_ar"] = loads["lhv_dry"] * dry - 0.02443 * loads["moisture"]
loads["energy_mwh"] = loads["tonnes"] * loads["lhv_ar"] / 3.6
loads["cost"] = loads["energy_mwh"] * loads["price per MWh"]
loads["co2_tonnes"] = loads["tonnes"] * dry * loads["carbon_dry"] * 0.03664
loads.to_csv(sys.argv[3], index=False)
months = loads["date"].dt.to_period("M")
print(loads.groupby(["supplier", "fuel_type", months])[["tonnes", "energy_mwh", "cost", "co2_tonnes"]].sum())
