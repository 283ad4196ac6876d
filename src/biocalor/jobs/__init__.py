"""The jobs: each reads its input, calls the science and returns a Result."""
