"""The ``torrefaction`` jobs."""
