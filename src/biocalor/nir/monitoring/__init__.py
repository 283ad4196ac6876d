"""Answering a folder of scans as they arrive, and charting their drift."""
