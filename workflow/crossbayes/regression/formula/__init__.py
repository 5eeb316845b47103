"""Formula parsing and design matrices."""
