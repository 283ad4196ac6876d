"""Correlations in a table with gaps."""

import numpy as np

from biocalor.arrays import Array


def correlations(columns: Array) -> Array:
    """Pearson's r of each two columns, over the rows that have both; NaN where one does not vary."""
    known = np.isfinite(columns).astype(float)
    values = np.nan_to_num(columns)
    with np.errstate(invalid="ignore", divide="ignore"):
        pairs = known.T @ known
        means = values.T @ known / pairs
        variances = (values**2).T @ known / pairs - means**2
        variances[variances <= 1e-12 * means**2] = np.nan
        return np.clip((values.T @ values / pairs - means * means.T) / np.sqrt(variances * variances.T), -1, 1)
