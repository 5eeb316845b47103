"""`ModelSpec`: the typed view of a model directory, bundled or a user's."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from crossbayes.config.schema import Settings
from crossbayes.model import hooks
from crossbayes.model.hook_loader import load_hooks
from crossbayes.utils.errors import UserError, suggest_choice
from crossbayes.utils.install_paths import MODELS_DIRECTORY

DEFAULTS_DIRECTORY = Path(__file__).with_name("defaults")


@dataclass(frozen=True)
class ModelSpec:
    """Each hook file is imported on first use, since a job depends on every file it imports."""

    directory: Path

    @property
    def name(self) -> str:
        """The name of the directory, or of its parent if the directory is named `model`."""
        return self.directory.parent.name if self.directory.name == "model" else self.directory.name

    @cached_property
    def settings(self) -> hooks.SettingsHooks:
        settings = load_hooks(hooks.SettingsHooks, self.directory / "settings.py")
        if (self.directory / "data.py").is_file():
            return settings
        # The default data.py needs the default schema of each block that has none.
        default = load_hooks(hooks.SettingsHooks, DEFAULTS_DIRECTORY / "settings.py")
        return replace(
            settings,
            Data=default.Data if settings.Data is Settings else settings.Data,
            Priors=default.Priors if settings.Priors is Settings else settings.Priors,
        )

    @cached_property
    def data(self) -> hooks.DataHooks:
        return load_hooks(hooks.DataHooks, self.get_source_path("data"))

    @cached_property
    def density(self) -> hooks.DensityHooks | None:
        path = self.directory / "density.py"
        return load_hooks(hooks.DensityHooks, path) if path.is_file() else None

    @cached_property
    def prepare(self) -> hooks.PrepareHooks:
        return load_hooks(hooks.PrepareHooks, self.directory / "prepare.py")

    @cached_property
    def shortcuts(self) -> hooks.ShortcutHooks:
        return load_hooks(hooks.ShortcutHooks, self.directory / "shortcuts.py")

    @cached_property
    def bugs(self) -> hooks.BugsHooks:
        return load_hooks(hooks.BugsHooks, self.directory / "bugs.py")

    @cached_property
    def report(self) -> hooks.ReportHooks:
        return load_hooks(hooks.ReportHooks, self.directory / "report.py")

    @cached_property
    def regress(self) -> hooks.RegressHooks:
        return load_hooks(hooks.RegressHooks, self.directory / "regress.py")

    def get_source_path(self, name: str) -> Path:
        """Return the directory's `<name>.py`, or the default file if only that exists."""
        path, default = self.directory / f"{name}.py", DEFAULTS_DIRECTORY / f"{name}.py"
        return default if default.is_file() and not path.is_file() else path

    def get_file_path(self, default: str, variant: str | None = None) -> Path:
        """Return an implementation's path: `model.stan`, or `model_centred.stan` for a variant."""
        path = self.directory / default
        return path.with_stem(f"{path.stem}_{variant}") if variant else path


def list_bundled_models() -> list[str]:
    return sorted(path.parent.name for path in MODELS_DIRECTORY.glob("*/density.py"))


def find_model(name: str, relative_to: Path = Path()) -> ModelSpec:
    """Resolve a bundled model's name, or else a path. `./name` is always a path."""
    if name in list_bundled_models():
        return ModelSpec(MODELS_DIRECTORY / name)
    directory = relative_to / Path(name).expanduser()
    if not directory.is_dir():
        hint = suggest_choice(name, list_bundled_models())
        raise UserError(f"'{name}' is neither a bundled model nor a directory.", hint, key="model")
    return ModelSpec(directory.resolve())
