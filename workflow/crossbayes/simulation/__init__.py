"""Simulation studies: replicates in batches, their performance measures, and calibration."""
