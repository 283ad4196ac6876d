"""The reports of the torrefaction jobs."""
