"""Covering numbers and generalisation bounds in 60-digit decimals, with no logarithms."""

import decimal
import math
from dataclasses import dataclass
from decimal import Decimal

_EXACT = decimal.Context(prec=60, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)

# The corrected bound holds for all of these cell diameters at once.
DIAMETERS = [2 * 2 ** (-step / 4) for step in range(160)]


def covering_upper(N, k, diameter):
    """Equation 10 of Amjad, Sokolic and Rodrigues (2018)."""
    with decimal.localcontext(_EXACT):
        return (Decimal(1).exp() * int(N) / int(k) * (1 + 4 / Decimal(diameter))) ** int(k)


@dataclass
class Regressor:
    """What the bounds know of a regressor for k-sparse vectors in the unit ball."""

    N: int
    k: int
    lipschitz: float
    operator_norm: float
    eta: float
    offset: float
    zeta: float = 0.05

    @property
    def largest_loss(self):
        return 1 + self.offset + self.lipschitz * (self.operator_norm + self.eta)

    def _cells(self):
        """For each diameter, the loss's spread in a cell, and M^2 (2 K ln 2 + 2 ln(1/zeta))."""
        chance = Decimal(math.log(len(DIAMETERS) / self.zeta))
        for delta in DIAMETERS:
            spread = delta + self.lipschitz * (self.operator_norm * delta + 2 * self.eta)
            count = covering_upper(self.N, self.k, delta) * Decimal(math.log(2))
            yield Decimal(spread), 2 * (count + chance) * Decimal(self.largest_loss) ** 2

    def log_bound(self, samples):
        with decimal.localcontext(_EXACT):
            bounds = (spread + (term / Decimal(samples)).sqrt() for spread, term in self._cells())
            return float(min(bounds).ln())

    def log10_samples_needed(self):
        """For a bound below the largest loss."""
        with decimal.localcontext(_EXACT):
            most = Decimal(self.largest_loss)
            needs = (term / (most - spread) ** 2 for spread, term in self._cells() if spread < most)
            return float(min(needs).log10())
