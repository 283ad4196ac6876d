"""What each load of a year is worth."""
