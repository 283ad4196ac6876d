"""From pretreated spectra and reference values to a predictor."""
