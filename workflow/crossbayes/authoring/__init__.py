"""The stable interface for authors of models, engines and estimators.

Each name is imported on first use, so that a job depends only on the modules that it needs.
"""

# ruff: noqa: F401

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crossbayes.config.priors import Gamma, HalfT, Normal, PositiveUniform
    from crossbayes.config.sample_data import SampleData, require_exactly_one
    from crossbayes.config.sampling import Sampling
    from crossbayes.config.schema import Count, InputFile, Number, Positive, Probability, Settings
    from crossbayes.data.cells import make_cell_error, to_numbers
    from crossbayes.data.dataset import Data, Dataset, flatten_priors
    from crossbayes.data.r_random import RStream
    from crossbayes.data.sample import build_sample_dataset, read_sample
    from crossbayes.data.tabular import find_column, read_tabular
    from crossbayes.diagnostics.criteria import count_divergences
    from crossbayes.diagnostics.figures.sampler import plot_divergent_pairs
    from crossbayes.diagnostics.table_specs import SUMMARY
    from crossbayes.engines.shared.bugs.starts import draw_between_bounds
    from crossbayes.engines.shared.cache import get_or_build_cached
    from crossbayes.engines.shared.contract import Engine, Run, Stopwatch, Task
    from crossbayes.model.distributions import (
        gamma_logpdf,
        half_t_logpdf,
        normal_logpdf,
        student_t_logpdf,
    )
    from crossbayes.model.hooks import Values
    from crossbayes.model.log_density import LogDensity
    from crossbayes.model.parameter import Parameter
    from crossbayes.model.posterior import Posterior
    from crossbayes.regression.censoring.response_data import EXACT, INTERVAL, build_response_data
    from crossbayes.regression.dataset import build_regression_dataset, load_model_frame
    from crossbayes.regression.families.normal import NORMAL, compute_log_probability
    from crossbayes.regression.formula.outliers import WEIGHT_POWER, compute_shrinkage
    from crossbayes.regression.model_frame import ModelFrame, build_model_frame
    from crossbayes.regression.options import Censoring, FileData, RegressionPriors
    from crossbayes.regression.posterior_mode import find_regression_mode
    from crossbayes.regression.postprocess.linear_predictor import Predictor
    from crossbayes.regression.priors import PRIOR_SD_MULTIPLIER, estimate_prior_scales
    from crossbayes.regression.report.chapter import write_regression_chapter
    from crossbayes.regression.table_specs import REGRESSION_TABLES, VARYING_TERM_TABLES
    from crossbayes.regression.varying_design import VaryingDesign
    from crossbayes.report.blocks import Finding, SectionOrder, Tone
    from crossbayes.report.chapter import Chapter
    from crossbayes.report.figure_style import (
        FOREGROUND_COLOUR,
        GREY,
        add_legend,
        assign_fit_colours,
        create_panels,
        truncate_label,
    )
    from crossbayes.report.tables import build_table_block
    from crossbayes.results.table_spec import TableSpec
    from crossbayes.study.outputs import Outputs
    from crossbayes.utils.errors import FitError, UserError, suggest_choice
    from crossbayes.utils.formatting import format_list, format_number
    from crossbayes.utils.seeds import derive_seed
else:
    # The imports above are the export list. lazy_loader cannot import from outside a package.
    _SOURCE_MODULES = {
        alias.name: node.module
        for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("crossbayes.")
        for alias in node.names
    }
    __all__ = sorted(_SOURCE_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _SOURCE_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_SOURCE_MODULES[name]), name)
