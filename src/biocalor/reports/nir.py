"""The report of each ``biocalor nir`` job."""

from biocalor.reports.nir_exploration import explore
from biocalor.reports.nir_results import equation, predict, study, validate
from biocalor.reports.nir_training import train

__all__ = ["equation", "explore", "predict", "study", "train", "validate"]
