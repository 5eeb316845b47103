"""Comparisons of each fit with the reference fit or, without one, with every other fit."""

from dataclasses import dataclass, field

import numpy as np

from crossbayes.comparison.verdict.counterparts import describe_unmatched_parameters
from crossbayes.comparison.verdict.fit_checks import FitChecks
from crossbayes.comparison.verdict.multiple_testing import Comparisons, compare_estimates
from crossbayes.comparison.verdict.variables import group_by_variable


@dataclass
class PeerComparisons:
    """One fit's comparisons with its peers, grouped by outcome."""

    reference_name: str | None = None  # if set, that fit is the only peer
    agreeing: Comparisons = field(default_factory=dict)
    conflicts: Comparisons = field(default_factory=dict)
    disputed_with: list[str] = field(default_factory=list)  # conflicts that nothing resolves
    shape_mismatches: dict[str, list[str]] = field(default_factory=dict)  # variables, by peer
    unmatched_note: str = ""  # names the sampled parameters that have no counterpart in a peer
    unconfirmed: list[str] = field(default_factory=list)  # variables that no agreeing peer has


def compare_with_peers(
    checks: dict[str, FitChecks], reference_name: str | None, has_density: bool
) -> dict[str, PeerComparisons]:
    """Compare each fit with its peers: the converged fits that passed their single-fit checks."""
    peers = [name for name, c in checks.items() if c.convergence.converged and not c.differs]
    if reference_name is not None:
        peers = [name for name in peers if name == reference_name]
    results = {name: _compare_fit(name, checks, peers, reference_name) for name in checks}
    if reference_name is None:
        for name, result in results.items():
            # With a density, only a fit that passed its test can dispute another that did.
            if has_density and name not in peers:
                continue
            for peer in checks[name].select_significant(result.conflicts):
                result.disputed_with.append(peer)
                results[peer].disputed_with.append(name)
        for result in results.values():
            result.disputed_with = [name for name in checks if name in result.disputed_with]
    return results


def _compare_fit(
    name: str, checks: dict[str, FitChecks], peers: list[str], reference_name: str | None
) -> PeerComparisons:
    result, fit = PeerComparisons(reference_name), checks[name].fit
    variables, order = group_by_variable(fit.draws.names), list(checks)
    confirmed: set[str] = set()
    for peer in peers:
        peer_fit = checks[peer].fit
        if np.array_equal(fit.draws.values, peer_fit.draws.values):
            continue  # the fit itself, or a copy of it
        peer_variables = group_by_variable(peer_fit.draws.names)
        shared = [v for v in variables if v in peer_variables]
        if mismatches := [v for v in shared if variables[v] != peer_variables[v]]:
            result.shape_mismatches[peer] = mismatches
            continue
        if not result.unmatched_note:
            # The rows of both fits must suggest the mapping in one direction.
            is_port = peer == reference_name or order.index(peer) < order.index(name)
            port, original = (fit, peer_fit) if is_port else (peer_fit, fit)
            result.unmatched_note = describe_unmatched_parameters(port, original)
        estimates, family_count = checks[name].estimates, max(1, len(peers) - 1)
        target = checks[peer].estimates
        if comparison := compare_estimates(estimates, target, fit.draws.names, family_count):
            (result.conflicts if comparison.differs else result.agreeing)[peer] = comparison
            if not comparison.differs:
                confirmed.update(peer_variables)
    result.unconfirmed = [v for v in variables if v not in confirmed]
    return result
