"""The bridge from table columns to NumPy."""

import numpy as np
import numpy.typing as npt
import pandas as pd

Floats = npt.NDArray[np.float64]


def column(table: pd.DataFrame, name: str) -> Floats:
    """A column as floats; all NaN if the table lacks it, as some lack a theory."""
    if name not in table:
        return np.full(len(table), np.nan)
    return table[name].to_numpy(dtype=np.float64)


def estimate(table: pd.DataFrame, name: str) -> tuple[Floats, Floats, Floats]:
    """An estimate, and the lower and upper ends of its interval."""
    return column(table, name), column(table, f"{name}_low"), column(table, f"{name}_high")
