"""Diagnostic figures. Each function takes draws and returns a Matplotlib figure."""
