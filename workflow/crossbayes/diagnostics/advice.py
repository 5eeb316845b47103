"""A description of each convergence criterion that a fit fails, with a hint to correct it."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from crossbayes.diagnostics.criteria import MAX_RHAT, MIN_ESS, CriteriaResult
from crossbayes.diagnostics.duplicate_chains import describe_duplicate_chains
from crossbayes.diagnostics.stuck_chains import (
    StuckRun,
    find_collapsed_chains,
    group_chains_by_mode,
)
from crossbayes.model.hooks import Symptom
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit
from crossbayes.utils.formatting import format_estimate, format_list, format_truncated_list

SEVERE_RHAT = 1.1  # above it, the chains' locations differ, which a longer burn-in may correct
TARGET_ACCEPT_STEPS = (0.95, 0.99, 0.999)
MAX_LENGTH_FACTOR = 100
MAX_LISTED_ITEMS = 4
MAX_MODE_CHECKS = 20
STUCK_HINT = (
    "check the starting values and the sampler's step size, and reparameterise the model if a "
    "chain is stuck again with another seed (more iterations do not help a stuck chain)"
)
MODES_HINT = (
    "identify the model with a constraint or a prior if the modes are sign or label switches, or "
    "else use a sampler that moves between modes (chains that stay in one mode do not estimate "
    "the modes' probabilities)"
)


def iter_problems(
    fit: Fit, statistics: pd.DataFrame, result: CriteriaResult, key_prefix: str
) -> Iterator[tuple[str, str]]:
    """Yield (description, hint) for each failure in `result`. A hint may repeat or be empty."""
    draws = fit.draws
    if result.too_short:
        hint = _suggest_longer_run(fit, MAX_LENGTH_FACTOR, key_prefix, extend_burn_in=False)
        yield f"chains of {draws.values.shape[1]} draws are too short to judge", hint
        return
    rhat = statistics["rhat"].to_numpy()
    severe = np.flatnonzero(result.failing & (rhat > SEVERE_RHAT))
    stuck_runs = result.stuck_runs + find_collapsed_chains(draws.values, severe)
    for description in _describe_stuck_runs(draws, stuck_runs)[:MAX_LISTED_ITEMS]:
        yield description, STUCK_HINT
    stuck = [run.parameter for run in stuck_runs]
    separated = np.setdiff1d(severe, stuck)
    if modes := _describe_modes(draws, separated[np.argsort(-rhat[separated])]):
        yield modes, MODES_HINT
    if result.duplicate_chains:
        condition = "the sampler moves" if _has_sampling_keys(fit) else "each file is given once"
        hint = f"check that {condition}, and that each chain has its own seed"
        yield describe_duplicate_chains(result.duplicate_chains), hint
    if count := result.divergence_count:
        total = draws.stats["diverging"].size
        yield f"{count:,} of {total:,} transitions diverged", _suggest_divergence_remedy(fit)
    if len(undefined := np.setdiff1d(np.flatnonzero(result.undefined), stuck)):
        yield _describe_undefined(draws, undefined)
    if result.failing.any():
        failing = statistics[result.failing]
        # The target is twice MIN_ESS, since a small ESS is itself an imprecise estimate.
        required_factor = math.ceil(2 * MIN_ESS / max(failing["ess"].min(), 1))
        factor = min(MAX_LENGTH_FACTOR, max(2, required_factor))
        hint = _suggest_longer_run(fit, factor, key_prefix, extend_burn_in=len(severe) > 0)
        for description in _describe_slow_mixing(failing, result):
            # The ESS of stuck or separated chains does not grow with their length.
            yield description, "" if stuck or modes else hint


def _describe_stuck_runs(draws: Draws, runs: list[StuckRun]) -> list[str]:
    chains_by_description: dict[str, list[int]] = {}
    for chain in sorted({run.chain for run in runs}):
        chain_runs = [run for run in runs if run.chain == chain]
        names = [draws.names[index] for index in sorted({run.parameter for run in chain_runs})]
        longest = max(chain_runs, key=lambda run: run.stop - run.start)
        description = format_truncated_list(names, MAX_LISTED_ITEMS)
        if len(names) == len(draws.names) > 1:
            description = "every parameter"
        if longest.stop - longest.start < draws.values.shape[1]:
            first, last = draws.iterations[[longest.start, longest.stop - 1]]
            description += f" from iteration {first:,} to {last:,}"
        chains_by_description.setdefault(description, []).append(chain)
    return [
        f"{_format_chains(chains)} {'are' if len(chains) > 1 else 'is'} stuck in {description}"
        for description, chains in chains_by_description.items()
    ]


def _describe_modes(draws: Draws, indices: np.ndarray) -> str:
    """Describe the first parameter among `indices` whose chains are in separate modes, if any."""
    for index in indices[:MAX_MODE_CHECKS].astype(int):
        chains = draws.values[:, :, index]
        if len(groups := group_chains_by_mode(chains)) > 1:
            scale = 10 * chains.std(axis=1).min()
            modes = ", ".join(
                f"{_format_chains(group)} near {format_estimate(np.median(chains[group]), scale)}"
                for group in groups
            )
            return f"the chains are in separate modes of {draws.names[index]} ({modes})"
    return ""


def _describe_undefined(draws: Draws, indices: np.ndarray) -> tuple[str, str]:
    name = draws.names[int(indices[0])]
    chains = draws[name]
    if not np.isfinite(chains).all():
        cause, hint = "has missing or infinite draws", "find where the model gives them"
    elif (chains == chains[:, :1]).all():
        cause = "never moves"
        hint = "check the starting values and the model, or exclude what is meant to be constant"
    else:
        cause, hint = "hardly moves", "run longer chains, from other starting values"
    return f"R-hat or ESS is undefined for {name}, which {cause}{_format_count(len(indices))}", hint


def _describe_slow_mixing(failing: pd.DataFrame, result: CriteriaResult) -> Iterator[str]:
    """Describe the worst R-hat and ESS in `failing`. Neither is rounded to its limit."""
    rhat, ess = failing["rhat"], failing["ess"]
    if count := result.high_rhat.sum():
        value = max(rhat.max(), MAX_RHAT + 0.001)
        yield f"R-hat is {value:.3f} for {rhat.idxmax()}, above {MAX_RHAT}{_format_count(count)}"
    if count := result.low_ess.sum():
        kind = "bulk" if failing["ess_bulk"].min() == ess.min() else "tail"
        value = min(ess.min(), MIN_ESS - 1)
        yield f"{kind} ESS is {value:.0f} for {ess.idxmin()}, below {MIN_ESS}{_format_count(count)}"


def _suggest_divergence_remedy(fit: Fit) -> str:
    if remedy := fit.record.remedies.get(Symptom.DIVERGENCES):
        return remedy.rstrip(".")
    options = []
    if (target_accept := fit.record.settings.get("target_accept")) is not None:
        higher = [step for step in TARGET_ACCEPT_STEPS if step > target_accept]
        options = [f"set `target_accept: {step}` on this fit" for step in higher[:1]]
    elif not _has_sampling_keys(fit):
        options = ["raise the sampler's target acceptance rate (adapt_delta in Stan)"]
    return ", or ".join([*options, "reparameterise the model"])


def _suggest_longer_run(fit: Fit, factor: int, key_prefix: str, extend_burn_in: bool) -> str:
    settings = fit.record.settings
    is_saturated = np.any(fit.draws.stats.get("reached_max_treedepth", False))
    if not _has_sampling_keys(fit):
        changes = [f"run the chains about {factor} times as long"]
        changes += ["discard a longer burn-in"] if extend_burn_in else []
        changes += ["raise the sampler's maximum tree depth"] if is_saturated else []
        return format_list(changes)
    burn_in = settings.get("burn_in", 0)
    new_burn_in = max(2 * burn_in, 1_000) if extend_burn_in else burn_in
    iterations = new_burn_in + factor * (settings["iterations"] - burn_in)
    changes = [f"`{key_prefix}iterations` to {iterations}"]
    if extend_burn_in:
        changes.append(f"`{key_prefix}burn_in` to {new_burn_in}")
    if is_saturated and "max_tree_depth" in settings:
        changes.append(f"this fit's `max_tree_depth` to {min(20, settings['max_tree_depth'] + 2)}")
    return f"raise {format_list(changes)}"


def _has_sampling_keys(fit: Fit) -> bool:
    return "iterations" in fit.record.settings


def _format_chains(indices: list[int] | np.ndarray) -> str:
    return f"chain{'s' * (len(indices) > 1)} {format_list(str(index + 1) for index in indices)}"


def _format_count(parameter_count: int) -> str:
    return f" (one of {parameter_count:,} such parameters)" if parameter_count > 1 else ""
