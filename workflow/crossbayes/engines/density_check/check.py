"""The density check: an engine's log density against the reference one, up to a constant."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from crossbayes.results.fit import Fit
from crossbayes.utils.formatting import format_number

PROBE_GROUP = "density_probe"
# A point with a larger tolerance can show a mismatch, but does not count towards a match.
MAX_INFORMATIVE_TOLERANCE = 0.01
MIN_INFORMATIVE_POINTS = 6
UNIT_STRETCH = 1  # the stretch of the probe points that are draws


class DensityStatus(StrEnum):
    """The values of the `density` column of agreement.csv."""

    MATCHES = "matches"
    DIFFERS = "differs"
    NOT_CHECKED = "not checked"


@dataclass(frozen=True)
class DensityCheck:
    status: DensityStatus
    detail: str  # a sentence without its full stop

    @property
    def differs(self) -> bool:
        return self.status == DensityStatus.DIFFERS


def check_density(fit: Fit) -> DensityCheck:
    """Evaluate the probe that `probe_density` stored in `fit`."""
    if (probe := fit.extras.get(PROBE_GROUP)) is None:
        detail = "The engine gives no log density, so only the draws were checked"
        return DensityCheck(DensityStatus.NOT_CHECKED, detail)
    if "not_checked" in probe.attrs:
        return DensityCheck(DensityStatus.NOT_CHECKED, probe.attrs["not_checked"])
    columns = (probe[name].values for name in ("engine", "plain", "tolerance"))
    differences, tolerance = compute_centred_differences(*columns)
    is_mismatch = np.abs(differences) > tolerance
    if not is_mismatch.any():
        point_count = np.count_nonzero(tolerance < MAX_INFORMATIVE_TOLERANCE)
        if point_count < MIN_INFORMATIVE_POINTS:
            detail = "Rounding error is too large to compare the densities"
            return DensityCheck(DensityStatus.NOT_CHECKED, detail)
        detail = f"Its log density matches the model's at {point_count} points"
        return DensityCheck(DensityStatus.MATCHES, detail)
    at_draws = is_mismatch & (probe["stretch"].values <= UNIT_STRETCH)
    region = "among its draws" if at_draws.any() else "in the tails, though not at its draws"
    largest = np.abs(differences[at_draws if at_draws.any() else is_mismatch]).max()
    amount = "finite in only one of them"
    if np.isfinite(largest):
        amount = f"off by up to {format_number(largest, 2)}"
    location = f"; {probe.attrs['fault']}" if probe.attrs.get("fault") else ""
    detail = f"Its log density is not the model's: it is {amount} {region}{location}"
    return DensityCheck(DensityStatus.DIFFERS, detail)


def compute_centred_differences(
    engine: np.ndarray, reference: np.ndarray, tolerance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `engine - reference` minus its value at the most precise point, and its tolerance."""
    differences = np.where(np.isnan(engine), -np.inf, engine) - reference
    anchor = np.where(np.isfinite(differences), tolerance, np.inf).argmin()
    offset = np.nan_to_num(differences[anchor], posinf=0, neginf=0)
    return differences - offset, tolerance + tolerance[anchor]
