"""The ``fuel`` jobs."""
