"""The sections that depend only on the study: skipped fits, model code and settings."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from crossbayes import __version__
from crossbayes.config.yaml_format import format_yaml
from crossbayes.engines import find_engine
from crossbayes.report.blocks import Code, Collapsible, Finding, Section, SectionOrder, Text, Tone
from crossbayes.study.checked import CheckedStudy

LIBRARIES = ("snakemake", "arviz-stats", "numpy", "scipy", "pandas")


def build_study_sections(study: CheckedStudy) -> list[Section]:
    skipped = [
        Finding(label="left out", text=f"{name}: {reason}.", tone=Tone.CAUTION)
        for name, reason in study.skipped_fits.items()
    ]
    findings = Section(title="Findings", order=SectionOrder.FINDINGS, blocks=skipped)
    return [findings, _build_code_section(study), _build_settings_section(study)]


def _build_code_section(study: CheckedStudy) -> Section:
    directory = study.model.directory
    files = {directory / "README.md": "markdown", directory / "density.py": "python"}
    labels: dict[Path, list[str]] = {directory / "README.md": ["the mathematics"]}
    for fit in study.fits:
        if fit.file:
            files[Path(fit.file)] = find_engine(fit.engine).language
            labels.setdefault(Path(fit.file), []).append(fit.name)
    labels.setdefault(directory / "density.py", []).insert(0, "the plain log density")
    blocks = [
        Collapsible(
            title=f"{path.name} ({', '.join(labels[path])})",
            blocks=[Code(text=path.read_text("utf-8", errors="replace"), language=language)],
        )
        for path, language in files.items()
        if path.is_file()
    ]
    return Section(title="The model's code", order=SectionOrder.CODE, blocks=blocks)


def _build_settings_section(study: CheckedStudy) -> Section:
    settings = study.settings.model_dump(mode="json", exclude_none=True)
    options = {fit.name: fit.options for fit in study.fits}
    settings["fits"] = [
        {key: value for key, value in spec.items() if value != {}} | options.get(spec["name"], {})
        for spec in settings["fits"]
    ]
    text = format_yaml(_strip_directories(settings), default_flow_style=None)
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    credit = f"Made by crossbayes {__version__} on Python {platform.python_version()}, {libraries}."
    seed = Text(text=f"{credit} The study's seed is {study.settings.seed}.")
    code = Code(text=text, language="yaml")
    details = Collapsible(title="The study, with every default", blocks=[code])
    return Section(title="Provenance", order=SectionOrder.PROVENANCE, blocks=[seed, details])


def _strip_directories(value: Any) -> Any:
    """Replace absolute paths with file names, since a report may be published."""
    if isinstance(value, dict):
        return {key: _strip_directories(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_strip_directories(item) for item in value]
    return Path(value).name if isinstance(value, str) and value.startswith("/") else value
