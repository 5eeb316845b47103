"""Simulate the default data, fit them in one engine, summarise and plot."""

import importlib
import os
import sys
from pathlib import Path

import arviz as az
import numpy as np

if __name__ == "__main__":
    engine, seed, output_directory = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(100), rng.uniform(1.5, 3, 100)])
    y = np.maximum(rng.normal(X @ [-2, 2]), 0)
    fit = importlib.import_module(f"benchmarks.baselines.{engine}_fit").fit
    tree = fit(X, y, 0.0, seed, cores=os.cpu_count())
    az.summary(tree, ci_prob=0.95).to_csv(output_directory / f"{engine}.csv")
    az.plot_trace_dist(tree, backend="matplotlib").savefig(output_directory / f"{engine}.png")
