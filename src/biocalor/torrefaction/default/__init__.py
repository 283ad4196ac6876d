"""The default model: severity drives mass loss, and mass loss drives the product."""
