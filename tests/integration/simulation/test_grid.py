import pytest

from crossbayes.pipeline.planning.simulation import SimulationPlan
from crossbayes.utils.errors import UserError
from tests.helpers.studies import build_study

GRID = {"n": [50, 100], "censoring": [0.1, 0.3]}


def build_simulation_study(**settings):
    return build_study(**{"fits": ["gibbs"], "replicates": 10} | settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"replicates": 0}, "replicates: must be greater"),
        ({"replicates": None, "grid": GRID}, "grid: .* Add `replicates"),
        ({"replicates": None, "calibration": True}, "calibration: .* Add `replicates"),
        ({"grid": {"censored": [0.1]}}, "grid: unknown key .* Did you mean 'censoring'"),
        ({"grid": {"n": 50}}, "grid.n: must be a valid list"),
        ({"grid": {"n": []}}, "grid.n: the list is empty"),
        ({"grid": {"n": [50, "50"]}}, "n 50 occurs twice"),
        ({"grid": {"n": [50, -1]}}, "grid.n: must be greater"),
        ({"grid": {"censoring": [5, 30]}}, "grid.censoring: must be less than 1"),
        ({"grid": {"coefficients": [1, 2]}}, "grid.coefficients: must be a valid list"),
        ({"grid": {"limit": [0, 1], "censoring": [0.1]}}, "`limit` or `censoring`, not both"),
        ({"grid": {k: [*range(10**4)] for k in GRID}}, "100,000,000 cells .* limit is 1,000"),
        ({"grid": GRID, "replicates": 10**6, "fits": ["gibbs", "laplace", "stan"]}, "12,000,000"),
        ({"replicates": 10**6, "batch_size": 1}, "1,000,000 jobs"),
        ({"grid": {"precision": [1, 2]}, "calibration": True}, "draws it from the prior"),
        ({"require_agreement": True}, "only with `calibration"),
        ({"fits": [{"engine": "gibbs", "shortcut": "drop"}]}, "no shortcut 'drop'"),
        ({"rerun": {"replicate": 11}}, "from 1 to 10"),
        ({"grid": GRID, "rerun": {"replicate": 1, "n": 50}}, "add `censoring`"),
        ({"grid": GRID, "rerun": {"replicate": 1, "n": 5, "censoring": 0.1}}, "no cell with n 5"),
        ({"rerun": {"replicate": 1, "n": 50}}, "rerun: unknown key 'n'"),
    ],
)
def test_invalid_settings_raise_error_with_cause(settings, message):
    with pytest.raises(UserError, match=message):
        SimulationPlan(build_simulation_study(**settings))


def test_replicates_require_simulated_data(tmp_path):
    (tmp_path / "d.csv").write_text("y,x\n1,2\n")
    with pytest.raises(UserError, match="needs simulated data"):
        build_simulation_study(data={"file": str(tmp_path / "d.csv"), "formula": "y ~ x"})


def test_cell_name_depends_only_on_settings():
    def get_cell_names(**settings):
        return set(SimulationPlan(build_simulation_study(**settings)).cells)

    all_names = get_cell_names(grid=GRID)
    assert len(all_names) == 4
    assert get_cell_names(grid={"censoring": ["0.30", 0.1], "n": [100.0, 50]}) == all_names
    assert (
        get_cell_names(grid={"n": [50]}, data={"simulate": {"censoring": 0.3, "limit": 0}})
        < all_names
    )
    assert not get_cell_names(grid=GRID, calibration=True) & all_names
