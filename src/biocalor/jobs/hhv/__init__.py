"""The ``hhv`` jobs."""
