"""The `sampling` block of a study."""

from typing import Self

from pydantic import Field, model_validator

from crossbayes.config.schema import Count, Integer, Settings

MIN_DRAWS = 4  # ArviZ's estimators need this many in a chain
MAX_DRAWS = 50_000_000


class Sampling(Settings):
    iterations: Count = 10_000
    """Iterations of each chain, burn-in included."""
    burn_in: Integer = Field(1_000, ge=0)
    """Iterations that tune the sampler and are discarded."""
    thin: Count = 1
    """Keep the first iteration after burn-in, and every `thin`-th from there."""
    chains: Count = Field(4, le=1_000)
    """Chains, each from its own dispersed start."""

    @property
    def after_burn_in(self) -> int:
        return self.iterations - self.burn_in

    @property
    def kept(self) -> int:
        """Draws kept from each chain."""
        return -(-self.after_burn_in // self.thin)

    @model_validator(mode="after")
    def validate_draw_count(self) -> Self:
        if self.burn_in >= self.iterations:
            raise ValueError(
                f"burn_in ({self.burn_in}) must be below iterations ({self.iterations}), "
                "which include it. Lower burn_in or raise iterations"
            )
        if self.kept < MIN_DRAWS:
            raise ValueError(
                f"each chain would keep {self.kept} draws, and needs {MIN_DRAWS}. "
                "Raise iterations or lower thin"
            )
        if self.kept * self.chains > MAX_DRAWS:
            raise ValueError(
                f"a fit would keep {self.kept * self.chains:,} draws, and the limit is "
                f"{MAX_DRAWS:,}. Lower iterations or raise thin"
            )
        return self
