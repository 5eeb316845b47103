import json
from pathlib import Path

import pytest
import xarray as xr

from crossbayes.regression.metadata import (
    ColumnMetadata,
    FrameMetadata,
    ModelMetadata,
    PriorMetadata,
)

FORMAT_1 = Path(__file__).parents[2] / "integration" / "results" / "format1"


@pytest.mark.parametrize("file_name", ["fit.nc", "multilevel_fit.nc"])
def test_metadata_round_trip_preserves_every_stored_key(file_name):
    with xr.open_dataset(FORMAT_1 / file_name, group="constant_data", engine="h5netcdf") as group:
        stored = json.loads(group.attrs["about"])
    del stored["log_jacobian"]  # a sum over rows, which the pointwise Jacobian has replaced
    written = {}
    for schema in (FrameMetadata, ColumnMetadata, PriorMetadata, ModelMetadata):
        written |= schema.from_json(stored).to_json()
    assert {key: written[key] for key in stored} == stored
