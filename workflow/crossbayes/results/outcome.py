"""How a study ended: what the terminal shows, and whether the run exits non-zero."""

from pathlib import Path

from pydantic import BaseModel

from crossbayes.utils.files import read_stored, write_text


class Outcome(BaseModel):
    text: str
    problems: list[str] = []
    failed_fits: list[str] = []
    failed_batches: list[Path] = []

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=1))

    @classmethod
    def load(cls, path: Path) -> Outcome:
        with read_stored(path):
            return cls.model_validate_json(path.read_bytes())
