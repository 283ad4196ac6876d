"""The script that a researcher would write: pandas and six pickled forests. Usage: FORESTS.pickle IN.csv OUT.csv"""

import pickle
import sys
from pathlib import Path

import pandas as pd

forests = pickle.loads(Path(sys.argv[1]).read_bytes())
table = pd.read_csv(sys.argv[2])
for target, (features, forest) in forests.items():
    table[f"predicted_{target}"] = forest.predict(table[features].to_numpy())
table.to_csv(sys.argv[3], index=False)
