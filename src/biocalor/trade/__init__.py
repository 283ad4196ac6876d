"""Limits and classes, prices, deliveries and mixes."""
