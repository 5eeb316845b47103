"""The targets and jobs of a simulation study, for workflow/rules/simulation.smk."""

from functools import cache
from pathlib import Path

from crossbayes.config.simulation_grid import MAX_BATCHES
from crossbayes.pipeline.planning.plan import Plan, hash_settings, iter_named_files
from crossbayes.results.provenance.dependencies import FileVersion
from crossbayes.results.provenance.snapshot import Job
from crossbayes.simulation.batches import (
    compute_default_batch_size,
    list_batch_files,
    load_dependencies,
    select_batch_directory,
)
from crossbayes.simulation.table_specs import list_simulation_tables
from crossbayes.study.checked import CheckedStudy
from crossbayes.study.validation import build_grid
from crossbayes.utils.errors import UserError
from crossbayes.utils.files import hash_file


class SimulationPlan(Plan):
    def __init__(self, study: CheckedStudy, study_directory: Path = Path()) -> None:
        super().__init__(study, study_directory)
        settings = self.settings
        self.replicates = settings.replicates or 0
        grid = build_grid(self.model, settings.data, settings.calibration)
        self.cells = {cell.name: cell for cell in grid.build_cells(settings.grid)}
        pair_count = len(self.cells) * len(self.fits)
        default_size = compute_default_batch_size(pair_count * self.replicates)
        self.batch_size = settings.batch_size or default_size
        if (count := pair_count * -(-self.replicates // self.batch_size)) > MAX_BATCHES:
            raise UserError(
                f"batch_size: {self.batch_size:,} replicates a batch makes {count:,} jobs, and the "
                f"limit is {MAX_BATCHES:,}. Raise batch_size."
            )

    def get_batch_directories(self, fit: str) -> dict[str, Path]:
        """Return the directory of the batches of `fit`, by cell."""
        directories = self.jobs["performance"].arguments["directories"][fit]
        return {cell: Path(directory) for cell, directory in directories.items()}

    def list_batches(self, wildcards: object = None) -> list[str]:
        return [
            str(path)
            for fit in self.fits
            for directory in self.get_batch_directories(fit).values()
            for path in list_batch_files(
                directory, self.replicates, self.batch_size, self.timeouts[fit]
            )
        ]

    def build_jobs(self) -> dict[str, Job]:
        settings, jobs, directories = self.settings, {}, {}
        for name, fit in self.fits.items():
            job = self.build_fit_job("batch", fit, {"priors": settings.priors}, modules=["data"])
            directories[name] = self._select_directories(name, job)
            job.arguments["cells"] = {cell.name: cell.data for cell in self.cells.values()}
            named_files = set(iter_named_files(job.arguments["cells"]))
            job.files |= {path: FileVersion.from_path(path) for path in named_files}
            jobs[f"batch_{name}"] = job
        arguments = {
            "data": settings.data,
            "grid": list(settings.grid.items()),  # as pairs, since their order matters
            "calibration": settings.calibration,
            "replicates": self.replicates,
            "timeouts": [(name, self.timeouts[name]) for name in self.fits],
            "directories": directories,
        }
        tables = self.list_table_paths(list_simulation_tables(settings.calibration))
        files, outputs = self.list_model_files("settings"), [self.layout.replicates, *tables]
        jobs["performance"] = self.build_job("performance", arguments, files, outputs)
        upstream = {"performance": jobs["performance"]}
        arguments = {"study": self.study}
        outputs = [self.layout.get_chapter_directory("simulation")]
        jobs["report"] = self.build_report_job("simulation_report", arguments, outputs, upstream)
        return jobs

    def _select_directories(self, fit: str, job: Job) -> dict[str, Path]:
        """Return the directory, by cell, that holds or will hold the batches of these settings."""
        hash_file_once, is_current_by_name = cache(hash_file), dict[str, bool]()

        def is_current(path: Path) -> bool:
            if path.name not in is_current_by_name:  # the name is a hash of the content
                changed = load_dependencies(path).find_changed_file(job.roots)
                is_current_by_name[path.name] = changed is None
            return is_current_by_name[path.name]

        directories = {}
        for name, cell in self.cells.items():
            hashes = [hash_file_once(path) for path in iter_named_files(cell.data)]
            key = hash_settings([job.key, cell.data, hashes])[:12]
            parent = self.layout.batches / fit / name
            directories[name] = select_batch_directory(parent, key, is_current)
        return directories
