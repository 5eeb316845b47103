"""Each fit's finding in a simulation study, and the study's outcome."""

import pandas as pd
from scipy.special import bdtr

from crossbayes.engines import find_engine
from crossbayes.report.blocks import Finding, Tone
from crossbayes.results.outcome import Outcome
from crossbayes.simulation.outputs import SimulationOutputs
from crossbayes.simulation.statuses import Miscalibration, SimulationVerdict
from crossbayes.simulation.storage import LOG_LIKELIHOOD, RANKED_DRAWS
from crossbayes.simulation.table_specs import FAILURES
from crossbayes.simulation.tables import FAMILYWISE_ALPHA
from crossbayes.utils.formatting import format_list, format_number

NOMINAL_COVERAGE = 0.95
POOR_COVERAGE = 0.925  # the limit of Bradley's (1978) liberal criterion
MIN_REPLICATES = 50  # with fewer, the tests have too little power for a pass
Assessment = tuple[SimulationVerdict, Tone, str]
NO_TRUE_VALUES = SimulationVerdict.INCONCLUSIVE, Tone.CAUTION, "No parameter has a true value."


def build_findings(outputs: SimulationOutputs) -> dict[str, Finding]:
    assess_fit = _assess_calibration if outputs.study.settings.calibration else _assess_coverage
    findings = {}
    for fit in outputs.fits:
        finished_count = outputs.select_measure("seconds", fit)["replicates"].min()
        if (outputs.select_measure("failure", fit)["value"] == 1).all():
            verdict, tone, text = SimulationVerdict.FAILED, Tone.BAD, "No replicate finished."
        else:
            verdict, tone, text = assess_fit(outputs, fit)
        if tone is Tone.GOOD and finished_count < MIN_REPLICATES:
            verdict, tone = SimulationVerdict.INCONCLUSIVE, Tone.CAUTION
            text += f" Too few replicates finished ({finished_count}) to rule out a fault:"
            text += " use 200 or more."
        text = " ".join([f"{fit}: {text}", *_describe_failures(outputs, fit)])
        findings[fit] = Finding(label=verdict, text=text, tone=tone)
    return findings


def build_outcome(outputs: SimulationOutputs, findings: dict[str, Finding]) -> Outcome:
    problems = []
    if failed_batches := outputs.notes.failed_batches:
        problems.append(
            f"every replicate failed in {len(failed_batches):,} of the batches, which the next run "
            f"tries again. The causes are in {FAILURES.get_path(outputs.layout.tables)}."
        )
    if outputs.study.settings.require_agreement:
        samplers = [f.name for f in outputs.study.fits if find_engine(f.engine).kind == "mcmc"]
        required = samplers or outputs.fits
        if names := [f for f in required if findings[f].label != SimulationVerdict.CALIBRATED]:
            problems.append(f"require_agreement is set, and not calibrated: {format_list(names)}.")
    text = "\n\n".join(f"[{finding.label}] {finding.text}" for finding in findings.values())
    return Outcome(text=text, problems=problems, failed_batches=failed_batches)


def format_percent(share: float) -> str:
    """Format `share` so that a positive value never rounds to 0%."""
    return f"{share:.1%}" if not 0 < share < 0.001 else f"{format_number(100 * share, 1)}%"


def _assess_coverage(outputs: SimulationOutputs, fit: str) -> Assessment:
    coverage = outputs.select_measure("coverage", fit)
    if coverage.empty:
        return NO_TRUE_VALUES
    counts = coverage["replicates"]
    p_values = bdtr((coverage["value"] * counts).round(), counts, NOMINAL_COVERAGE)
    below = coverage[p_values < FAMILYWISE_ALPHA / len(coverage)]
    worst = coverage.loc[(below if len(below) else coverage)["value"].idxmin()]
    text = (
        f"95% intervals covered the truth in {format_percent(coverage['value'].min())} to "
        f"{format_percent(coverage['value'].max())} of replicates. "
    )
    if below.empty:
        text += f"None of the {len(coverage):,} coverages is below 95% by more than chance."
        return SimulationVerdict.COVERS, Tone.GOOD, text + _describe_bias(outputs, fit)
    text += (
        f"Of the {len(coverage):,} coverages, {len(below):,} fell below 95% by more than chance, "
        f"most of all for {worst['parameter']}{outputs.format_cell_suffix(worst['cell'])}."
    )
    tone = Tone.BAD if worst["value"] < POOR_COVERAGE else Tone.CAUTION
    return SimulationVerdict.UNDERCOVERS, tone, text + _describe_bias(outputs, fit)


def _describe_bias(outputs: SimulationOutputs, fit: str) -> str:
    bias, se = outputs.select_measure("bias", fit), outputs.select_measure("empirical_se", fit)
    relative_bias = (bias["value"].abs() / se["value"].to_numpy()).dropna()
    if relative_bias.empty:
        return ""
    row = bias.loc[relative_bias.idxmax()]
    return (
        f" Its largest bias is {format_number(relative_bias.max(), 2)} empirical SEs: "
        f"{format_number(row['value'])} (MCSE {format_number(row['mcse'], 2)}) for "
        f"{row['parameter']}{outputs.format_cell_suffix(row['cell'])}."
    )


def _assess_calibration(outputs: SimulationOutputs, fit: str) -> Assessment:
    tests = outputs.calibration[outputs.calibration["fit"] == fit]
    if tests.empty:
        return NO_TRUE_VALUES
    worst = tests.loc[tests["p_value"].idxmin()]
    p_value = f"{worst['p_value']:.2g}" if worst["p_value"] > 1e-300 else "below 1e-300"
    evidence = f"The smallest p-value is {p_value}, against a threshold of {worst.threshold:.2g}."
    if tests["calibrated"].all():
        text = f"The ranks of {_format_quantity_names(tests)} are consistent with uniform."
        return SimulationVerdict.CALIBRATED, Tone.GOOD, f"{text} {evidence}"
    failing = tests[~tests["calibrated"]]
    text = f"The ranks of {_format_quantity_names(failing)} are not uniform. {evidence}"
    if len(parameters := failing[failing["quantity"] != LOG_LIKELIHOOD]):
        row = parameters.loc[parameters["p_value"].idxmin()]
        suffix = outputs.format_cell_suffix(row["cell"])
        text += f" Its posteriors of {row['quantity']} are {row['pattern']}{suffix}."
    elif worst["pattern"] == Miscalibration.TOO_LOW:
        text += " Its draws fit the data worse than the truth does, as if data were ignored."
    if outputs.select_measure("non_convergence", fit)["value"].max() > 0.05:
        text += f" Chains with an ESS under {RANKED_DRAWS} can cause this alone: try longer ones."
    return SimulationVerdict.NOT_CALIBRATED, Tone.BAD, text


def _format_quantity_names(tests: pd.DataFrame) -> str:
    names = ["the log-likelihood" if q == LOG_LIKELIHOOD else q for q in tests["quantity"].unique()]
    return format_list(names) if len(names) <= 6 else f"{len(names):,} quantities"


def _describe_failures(outputs: SimulationOutputs, fit: str) -> list[str]:
    sentences = []
    for measure, ending in (
        ("failure", "failed, and are left out of its measures"),
        ("non_convergence", "did not converge, and are counted like the others"),
    ):
        rows = outputs.select_measure(measure, fit)
        if count := round((rows["value"] * rows["replicates"]).sum()):
            sentences.append(f"{count:,} of {rows['replicates'].sum():,} replicates {ending}.")
    return sentences
