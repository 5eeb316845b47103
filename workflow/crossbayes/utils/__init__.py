"""Errors, files, formatting, seeds and child processes. No statistics."""
