import numpy as np

from crossbayes.chains.coda import write_coda
from crossbayes.commands.main import main
from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.results.draws import Draws


def test_diagnose_marks_undefined_mean_in_table_report_and_terminal(tmp_path, capsys):
    rng = np.random.default_rng(0)
    variables = {"ratio": rng.standard_cauchy((2, 2000)), "mu": rng.normal(size=(2, 2000))}
    files = write_coda(Draws.from_variables(variables), tmp_path)
    main(["diagnose", *map(str, files), "--dir", str(tmp_path / "out")])
    [report] = (tmp_path / "out" / "reports").iterdir()
    summary = SUMMARY.read_frame(report / "tables").set_index("parameter")
    is_empty = summary[["mean", "sd", "mcse_mean"]].isna()
    assert is_empty.loc["ratio"].all()
    assert not is_empty.loc["mu"].any()
    assert "mean or sd for ratio" in capsys.readouterr().out
    assert "mean or sd for ratio" in (report / "index.html").read_text()
