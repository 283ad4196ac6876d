"""Files and frames in and out. Knows nothing of fuel."""
