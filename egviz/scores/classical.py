"""The outcome of a classical test of independence."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClassicalTest:
    """A statistic, its degrees of freedom and a p-value, with the `method` behind the p-value in words.

    `draws` is the number of Monte Carlo tables, or 0 if the p-value comes from a distribution function.
    """

    name: str
    statistic: float
    df: int
    p_value: float
    method: str
    draws: int = 0

    def __str__(self) -> str:
        if self.draws and self.p_value <= 1 / (self.draws + 1):
            p = f"p ≤ {self.p_value:.2g}"
        else:
            p = (
                "p < 1e-300"
                if self.p_value < 1e-300
                else f"p {'≈' if self.draws else '='} {self.p_value:.2g}"
            )
        df = f"{self.df:,}" if self.df < 10**12 else f"over 10^{len(str(self.df)) - 1}"
        return f"{self.name} = {self.statistic:,.2f} on {df} df, {p} ({self.method})"
