"""The report of each ``biocalor nir`` job."""

from biocalor.reports.nir_exploration import explore
from biocalor.reports.nir_plant import convert, fuel, transfer, watch
from biocalor.reports.nir_results import equation, predict, study, validate
from biocalor.reports.nir_training import train

__all__ = ["convert", "equation", "explore", "fuel", "predict", "study", "train", "transfer", "validate", "watch"]
