"""Paths of the package, the workflow and the bundled models."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
# A wheel holds the workflow inside the package; a checkout holds the package inside the workflow.
_IS_WHEEL = (PACKAGE_DIRECTORY / "Snakefile").exists()
ROOT_DIRECTORY = PACKAGE_DIRECTORY if _IS_WHEEL else PACKAGE_DIRECTORY.parents[1]
MODELS_DIRECTORY = ROOT_DIRECTORY / "models"
DEFAULT_STUDY = ROOT_DIRECTORY / "config.yaml"
