"""Views of spectra that need no calibration."""
