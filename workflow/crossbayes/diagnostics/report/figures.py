"""The diagnostics chapter's figures. With many fits or parameters, they show the worst."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from crossbayes.diagnostics.criteria import count_divergences
from crossbayes.diagnostics.figures import coda, sampler
from crossbayes.diagnostics.figures.coda import Colours
from crossbayes.diagnostics.funnel import find_funnel_pairs
from crossbayes.diagnostics.report.fit_diagnostics import FitDiagnostics
from crossbayes.report.blocks import Block, Collapsible, Text
from crossbayes.report.chapter import Chapter
from crossbayes.report.figure_style import GRID_COLUMNS
from crossbayes.results.fit import Fit

MAX_FITS = 6
MAX_PANELS = 6
MAX_RANK_PLOT_PARAMETERS = 5
MAX_HEAT_MAP_PARAMETERS = 12
CAPTIONS = {
    "divergent_pairs": "Where the transitions diverged, in the pairs of parameters that look most "
    "like a funnel. Divergences that gather in a narrow neck mean that the sampler cannot enter "
    "it, and that the estimates are biased. Long runs are thinned, and far outliers left out.",
    "ranks": "Ranks of each chain's draws. "
    "Chains that explore the same distribution stay level with the dashed lines.",
    "energy": "The sampler's energy, and its change from one draw to the next. "
    "Changes much narrower than the energy itself mean slow travel to the tails.",
    "geweke": "Geweke's z for each chain, as more of its first draws are discarded. "
    "A settled chain is inside the grey band 95% of the time.",
    "shrink_factor": "Gelman and Rubin's shrink factor, and its upper limit (dotted), from the "
    "kept draws up to each iteration. Both should fall to 1 and stay there.",
    "autocorrelation": "Autocorrelation, averaged over chains. "
    "The sooner it reaches 0, the better they mix.",
    "partial_autocorrelation": "Partial autocorrelation. "
    "If only lag 1 stands out, the AR(1) run length applies.",
    "cross_correlation": "Correlation between parameters. Strong correlation slows a sampler that "
    "updates them one at a time. Grey cells are undefined.",
}


def build_divergence_blocks(chapter: Chapter, fits: Sequence[Fit]) -> list[Block]:
    """Return a pairs plot of the fits with the most divergences, if any has one."""
    worst = sorted(fits, key=count_divergences, reverse=True)[:MAX_FITS]
    draws = {fit.name: fit.all_draws for fit in worst if count_divergences(fit)}
    pair_count = GRID_COLUMNS if len(draws) == 1 else 1
    pairs = [(fit, *pair) for fit in draws for pair in find_funnel_pairs(draws[fit], pair_count)]
    if not pairs:
        return []
    figure = sampler.plot_divergent_pairs(draws, pairs)
    return [chapter.save_image("divergent_pairs", figure, CAPTIONS["divergent_pairs"])]


def build_figure_blocks(
    chapter: Chapter, fits: Sequence[FitDiagnostics], colours: Colours
) -> list[Block]:
    """Return the other figures, in collapsible groups."""
    ranked = sorted(fits, key=lambda fit: (fit.converged, -fit.severity.iloc[0]))
    shown = [fit for fit in fits if fit.name in {other.name for other in ranked[:MAX_FITS]}]
    scores = pd.concat([fit.severity for fit in shown]).sort_values(ascending=False, kind="stable")
    notice: list[Block] = []
    if len(shown) < len(fits) or scores.index.nunique() > MAX_RANK_PLOT_PARAMETERS:
        notice = [Text(text="The figures show the fits and parameters that mix worst.")]
    names = set(scores.index.unique()[:MAX_PANELS])
    selected = {f.name: f.draws.select(n for n in f.draws.names if n in names) for f in shown}
    shared = {name: draws for name, draws in selected.items() if draws.names}

    def save_group(title: str, figures: dict[str, Figure]) -> Block:
        images = [chapter.save_image(name, figures[name], CAPTIONS[name]) for name in figures]
        return Collapsible(title=title, blocks=[*notice, *images])

    worst = {fit.name: fit.select_worst_draws(MAX_RANK_PLOT_PARAMETERS) for fit in shown}
    mixing = {"ranks": sampler.plot_ranks(worst, colours)}
    if with_energy := {fit.name: fit.draws for fit in shown if fit.has_finite_ebfmi}:
        mixing["energy"] = sampler.plot_energy(with_energy, colours)

    stationarity = {"geweke": coda.plot_geweke(shared, colours)}
    if multichain := {fit: draws for fit, draws in shared.items() if len(draws.values) > 1}:
        stationarity["shrink_factor"] = coda.plot_shrink_factor(multichain, colours)

    correlations = {
        "autocorrelation": coda.plot_autocorrelation(shared, colours),
        "partial_autocorrelation": coda.plot_autocorrelation(shared, colours, partial=True),
    }
    worst = {fit.name: fit.select_worst_draws(MAX_HEAT_MAP_PARAMETERS) for fit in shown}
    if multivariate := {fit: draws for fit, draws in worst.items() if len(draws.names) > 1}:
        correlations["cross_correlation"] = coda.plot_cross_correlation(multivariate)
    return [
        save_group("Ranks and energy", mixing),
        save_group("Geweke and Gelman–Rubin", stationarity),
        save_group("Correlations", correlations),
    ]
