"""The ``nir`` jobs."""
