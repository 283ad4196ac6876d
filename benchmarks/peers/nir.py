"""What a user would write in place of `nir predict`: pandas and a pickled scikit-learn pipeline.

python nir.py PIPELINE.pickle SPECTRA.csv OUT.csv
"""

import pickle
import sys
from pathlib import Path

import pandas as pd

pipeline = pickle.loads(Path(sys.argv[1]).read_bytes())
table = pd.read_csv(sys.argv[2])
wavelengths = [column for column in table.columns if column[0].isdigit()]
table.drop(columns=wavelengths).assign(predicted=pipeline.predict(table[wavelengths].to_numpy())).to_csv(
    sys.argv[3], index=False
)
