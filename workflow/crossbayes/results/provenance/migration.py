"""Give the outputs of release 0.1.0, which wrote no receipts, a receipt."""

from crossbayes.results.layout import Layout
from crossbayes.results.provenance.receipts import Receipt, hash_outputs

MIGRATED_JOB_NAME = "release_0.1.0"
SIMULATION_TABLES = ("performance", "failures", "calibration")
REPORT_FILES = ("index.html", "report.md")
# By job, whose log shows that it ran: its files in results/NAME, and those in reports/NAME.
OUTPUTS_BY_JOB = {
    "data": (["data.csv", "data.npz"], []),
    "reference": (["reference.json"], []),
    "tables": ([], ["tables/summary.csv", "tables/efficiency.csv", "tables/agreement.csv"]),
    "performance": (["replicates.parquet"], [f"tables/{name}.csv" for name in SIMULATION_TABLES]),
    "report": (["outcome.json"], REPORT_FILES),
    "diagnose": ([], [*REPORT_FILES, "tables/summary.csv"]),  # which wrote no log
}


def migrate_outputs(layout: Layout) -> None:
    """Record the files that 0.1.0 wrote, so that a rerun may replace those and no others."""
    published_tables = layout.results / "published_tables.txt"
    is_study, is_published = (layout.results / "stamps").is_dir(), published_tables.is_file()
    if layout.provenance.exists() or not (is_study or is_published):
        return
    paths = [published_tables, *layout.results.glob("stamps/*/*")]
    job_names = [log.stem for log in layout.results.glob("logs/*.log")]
    for job in job_names if is_study else ["diagnose"]:
        result_names, report_names = OUTPUTS_BY_JOB.get(job, ([], []))
        paths += map(layout.results.joinpath, result_names)
        paths += map(layout.reports.joinpath, report_names)
        if job.startswith("fit_"):
            paths.append(layout.get_draws_path(job.removeprefix("fit_")))
    paths += [path.parent for path in layout.results.glob("chapters/*/sections.json")]
    if is_published:
        paths += map(layout.get_table_path, published_tables.read_text("utf-8").splitlines())
        paths += [layout.figures / p.name for p in layout.results.glob("chapters/*/*.p[nd][gf]")]
    outputs = hash_outputs(layout.base, [path.relative_to(layout.base) for path in paths])
    Receipt(outputs=outputs).save_receipt(layout, MIGRATED_JOB_NAME)
