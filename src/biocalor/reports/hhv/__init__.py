"""Reports of the ``hhv`` jobs."""
