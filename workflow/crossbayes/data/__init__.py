"""Readers for tables and arrays, and the dataset that a model receives."""
