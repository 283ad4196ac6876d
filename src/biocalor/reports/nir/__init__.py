"""The report of each NIR job."""
