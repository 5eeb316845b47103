"""The targets and jobs of an ordinary study, for the Snakefile."""

import json
import site
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from crossbayes.comparison.table_specs import STUDY_TABLES
from crossbayes.config.fit_plan import FitPlan
from crossbayes.diagnostics.table_specs import CHAPTER_TABLES
from crossbayes.engines import find_engine
from crossbayes.results.layout import Layout
from crossbayes.results.provenance.dependencies import FileVersion
from crossbayes.results.provenance.snapshot import Job
from crossbayes.results.table_spec import TableSpec
from crossbayes.study.checked import CheckedStudy
from crossbayes.utils.files import hash_text
from crossbayes.utils.install_paths import PACKAGE_DIRECTORY

CHAPTERS = ("comparison", "diagnostics")
# A comment reruns none of these. The other jobs are short, and the report prints the code.
SAMPLING_KINDS = ("data", "fit", "batch")


class Plan:
    """`study_directory` holds the study file. Outputs are relative to the working directory."""

    def __init__(self, study: CheckedStudy, study_directory: Path = Path()) -> None:
        self.study, self.settings, self.model = study, study.settings, study.model
        self.study_directory = study_directory
        self.fits = {fit.name: fit for fit in study.fits}
        self.timeouts = {spec.name: spec.timeout for spec in self.settings.fits}
        self.layout = Layout(self.settings.name)
        self.threads = self.settings.resources.threads
        has_chapter = (self.model.directory / "report.py").is_file()
        self.chapter_names = [*CHAPTERS, "model"] if has_chapter else [*CHAPTERS]

    @property
    def targets(self) -> list[Path]:
        """Intermediate files are targets too, so that one that was deleted is made again."""
        return [path for job in self.jobs.values() for path in job.outputs]

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return self.build_jobs()

    def get_memory_mb(self, wildcards: object, attempt: int) -> int:
        return self.settings.resources.memory_mb * 2 ** (attempt - 1)

    def get_minutes(self, wildcards: object, attempt: int) -> int:
        return self.settings.resources.minutes * attempt

    def get_fit_priority(self, name: str) -> int:
        return find_engine(self.fits[name].engine).start_seconds

    def list_batches(self, wildcards: object = None) -> list[str]:
        return []

    def list_inputs(self, job_name: str) -> list[Path]:
        """Return the upstream jobs' outputs, and the stamp that is new if this job is stale."""
        upstream = (self.jobs[name] for name in self.jobs[job_name].upstream)
        outputs = [path for job in upstream for path in job.outputs]
        return [*outputs, self.layout.get_stamp_path(job_name)]

    def build_jobs(self) -> dict[str, Job]:
        settings, out, jobs = self.settings, self.layout, dict[str, Job]()
        density = self.list_model_files("density")

        arguments = {"data": settings.data, "priors": settings.priors, "seed": settings.seed}
        outputs = [out.data_table, out.dataset]
        jobs["data"] = self.build_job("data", arguments, self.list_model_files("data"), outputs)
        data = dict(jobs)
        jobs["reference"] = self.build_job("reference", {}, density, [out.reference], data)
        for name, fit in self.fits.items():
            outputs = [out.get_draws_path(name)]
            jobs[f"fit_{name}"] = self.build_fit_job("fit", fit, {}, outputs, data)

        fitted, names = dict(jobs), {"fits": list(self.fits), "reference_name": settings.reference}
        outputs = self.list_table_paths(STUDY_TABLES)
        jobs["tables"] = self.build_job("tables", names, density, outputs, fitted)
        summarised = dict(jobs)
        for chapter in self.chapter_names:
            arguments = names | {"chapter": chapter, "figures": settings.figures}
            files = density | (self.list_model_files("report") if chapter == "model" else {})
            upstream = fitted if chapter == "diagnostics" else summarised
            outputs = [out.get_chapter_directory(chapter)]
            job = self.build_job("chapter", arguments, files, outputs, upstream)
            jobs[f"chapter_{chapter}"] = job
        upstream = {name: job for name, job in jobs.items() if name not in fitted}
        arguments = {"study": self.study, "chapters": self.chapter_names}
        outputs = self.list_table_paths([*CHAPTER_TABLES, *self.model.settings.TABLES])
        jobs["report"] = self.build_report_job("report", arguments, outputs, upstream)
        return jobs

    def list_table_paths(self, specs: Sequence[TableSpec]) -> list[Path]:
        return [s.get_path(self.layout.tables) for s in specs if s.condition(self.settings.data)]

    def list_model_files(self, *modules: str) -> dict[Path, str]:
        """Return each module's file with its language. A file's absence is hashed too."""
        return {self.model.get_source_path(module): "python" for module in modules}

    def build_fit_job(
        self,
        kind: str,
        fit: FitPlan,
        arguments: dict[str, Any],
        outputs: Sequence[Path] = (),
        upstream: Mapping[str, Job] = {},
        modules: Sequence[str] = (),
    ) -> Job:
        engine = find_engine(fit.engine)
        shortcuts = ["shortcuts"] if fit.shortcut else []
        files = self.list_model_files("density", "prepare", *engine.hooks, *shortcuts, *modules)
        files |= {Path(fit.file): engine.language} if fit.file else {}
        arguments = arguments | {"plan": fit, "seed": self.settings.seed}
        job = self.build_job(kind, arguments, files, outputs, upstream, engine.versions())
        job.roots["model_file"] = Path(fit.file).parent if fit.file else self.model.directory
        job.arguments["timeout"] = self.timeouts[fit.name]  # it changes no draw, so is not hashed
        return job

    def build_report_job(
        self, kind: str, arguments: dict[str, Any], outputs: list[Path], upstream: Mapping[str, Job]
    ) -> Job:
        printed = {self.model.directory / name: "text" for name in ("README.md", "density.py")}
        outputs = [self.layout.page, self.layout.markdown, self.layout.outcome, *outputs]
        return self.build_job(kind, arguments, printed, outputs, upstream)

    def build_job(
        self,
        kind: str,
        arguments: Mapping[str, Any],
        languages: Mapping[Path, str],
        outputs: Sequence[Path] = (),
        upstream: Mapping[str, Job] = {},
        versions: object = None,
    ) -> Job:
        """`languages` has the code that the job starts from. It records the rest as it runs."""
        plain = to_jsonable_python({"name": self.settings.name, **arguments})
        ignore_comments = kind in SAMPLING_KINDS
        files = {
            path: FileVersion.from_path(path, languages.get(path) if ignore_comments else None)
            for path in (*languages, *iter_named_files(plain))
        }
        hashes = [version.code_hash or version.content_hash for version in files.values()]
        keys = [job.key for job in upstream.values()]
        return Job(
            kind=kind,
            key=hash_settings([kind, plain, hashes, keys, versions]),
            arguments=plain | {"model": self.settings.model},
            files=files,
            roots=self.roots,
            ignore_comments=ignore_comments,
            upstream=list(upstream),
            outputs=list(outputs),
        )

    @cached_property
    def roots(self) -> dict[str, Path]:
        """The directories that may move between runs."""
        sites = [*site.getsitepackages(), site.getusersitepackages()]
        roots = {"library": PACKAGE_DIRECTORY} | {
            f"site_{i}": Path(path) for i, path in enumerate(sites)
        }
        roots |= {"model": self.model.directory, "study": self.study_directory, "output": Path()}
        return {name: root.resolve() for name, root in roots.items()}


def hash_settings(value: Any) -> str:
    """Return a hash of JSON data in which a file's absolute path counts by its last part alone."""

    def strip_directories(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: strip_directories(part) for key, part in item.items()}
        if isinstance(item, list):
            return [strip_directories(part) for part in item]
        is_path = isinstance(item, str) and item.startswith("/") and Path(item).is_file()
        return Path(item).name if is_path else item

    return hash_text(json.dumps(strip_directories(value), sort_keys=True))


def iter_named_files(value: Any) -> Iterator[Path]:
    if isinstance(value, dict | list):
        for item in [value[key] for key in sorted(value)] if isinstance(value, dict) else value:
            yield from iter_named_files(item)
    elif isinstance(value, str) and value.startswith("/") and Path(value).is_file():
        yield Path(value)
