"""The extraction and grouping of an engine's warnings."""

from crossbayes.comparison.report.fit_warnings import build_warning_blocks
from crossbayes.engines.shared.r.worker import extract_warnings
from crossbayes.engines.shared.warning_capture import summarize_warnings
from crossbayes.results.fit import Fit, Record


def test_findings_group_warnings_by_text_and_fit():
    warnings = summarize_warnings([f"logProb of y[{i}] is -Inf" for i in range(1, 30)])
    fits = [Fit(name, Record(engine="nimble", warnings=warnings)) for name in ("a", "b")]
    [finding] = build_warning_blocks({fit.name: fit.record.warnings for fit in fits} | {"c": []})
    assert finding.text == "a and b: logProb of y[1] is -Inf (and 28 similar)"


def test_routine_r_messages_are_not_warnings():
    assert extract_warnings(["[Message] Compiling [Note] This may take a minute.", "|---|"]) == []
