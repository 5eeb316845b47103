"""Draws made elsewhere, in any files that `crossbayes diagnose` reads."""

from pydantic import Field

from crossbayes.config.schema import InputFile, Integer, Settings
from crossbayes.engines.shared.contract import Engine, Run, Task
from crossbayes.utils.errors import FitError, UserError


class Options(Settings):
    files: list[InputFile] = Field(min_length=1)
    """The files of one run: CODA, CmdStan CSV, ArviZ NetCDF, or a table of draws."""
    discard: Integer = Field(0, ge=0)
    """Draws to drop from the start of each chain, if the files still hold burn-in."""


def sample(task: Task) -> Run:
    from crossbayes.chains import read_chains

    try:
        draws = read_chains(task.options.files, task.options.discard)
    except UserError as error:
        raise FitError(error.cause, error.hint, key=error.key, file=error.file) from error
    # The runner joins the elements into arrays, after the fit's `rename`.
    variables = {name: draws.values[:, :, index] for index, name in enumerate(draws.names)}
    return Run(variables, draws.stats, numbering=(draws.start, draws.thin))


ENGINE = Engine(sample, model_file=None, options=Options, samples=False)
