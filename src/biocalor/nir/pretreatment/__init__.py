"""What is done to spectra before a regression sees them."""
