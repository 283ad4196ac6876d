"""Files, folders and frames to absorbance on one grid, with reference values."""
