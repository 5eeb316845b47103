"""Draws, stored fits, the stored reference, CSV tables, output paths and provenance."""
