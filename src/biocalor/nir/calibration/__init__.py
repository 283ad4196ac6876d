"""A validated model, with its intervals, its domain and its file."""
