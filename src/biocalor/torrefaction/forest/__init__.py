"""Paper 2: random forests with feature reduction."""
