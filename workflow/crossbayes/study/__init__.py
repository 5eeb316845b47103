"""A study validated against its model and engines, and access to its outputs."""
