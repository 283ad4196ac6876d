"""The reports of the ``fuel`` jobs."""
