"""Mixes of feeds, and the cheapest one."""
