"""Moving a calibration to a second instrument."""
