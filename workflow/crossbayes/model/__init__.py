"""Model directories, their hooks, and the reference log density."""
