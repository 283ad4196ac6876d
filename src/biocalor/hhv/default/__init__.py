"""The default model, and its adaptation to one lab."""
