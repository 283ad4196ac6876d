"""Limits and classes, prices and mixes."""
