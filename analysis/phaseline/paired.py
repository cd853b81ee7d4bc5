"""Differences of PSNR between labelled methods, trial by trial."""

from itertools import combinations

import numpy as np
import pandas as pd

from phaseline import grid
from phaseline.differences import student
from phaseline.result import Result, narrowed

_COLUMNS = ["place", "first", "second", "trials", "dB", "dB_low", "dB_high"]
# A method may bring its own basis, which leaves the images as they are.
_METHOD_KEYS = ("solver.", "problem.wavelet", "problem.levels")


def paired_psnr(result: Result) -> pd.DataFrame:
    """The mean of `first` minus `second`, with Student's interval, at each `place` of the sweep.

    The method with the higher mean comes first. A pair takes the trials where both are finite.
    """
    labelled = result.points[grid.is_labelled(result)]
    if len(labelled) < 2:
        return pd.DataFrame(columns=_COLUMNS)
    result = narrowed(result, labelled)
    trials = result.read_trials(["point", "trial", "psnr"])
    psnr = {
        point: own.set_index("trial")["psnr"]
        for point, own in trials[np.isfinite(trials["psnr"])].groupby("point")
    }
    keys = grid.swept_keys(result)
    own_keys = [key for key in keys if key.startswith(_METHOD_KEYS)]
    names = {p: s.label for s in grid.split(result, own_keys) for p in s.points.index}
    rows = []
    for place in grid.split(result, [key for key in keys if key not in own_keys]):
        ranked = sorted(psnr.keys() & set(place.points.index), key=lambda p: -psnr[p].mean())
        for first, second in combinations(ranked, 2):
            differences = (psnr[first] - psnr[second]).dropna()
            found = student(differences.to_numpy())
            rows.append((place.label, names[first], names[second], len(differences), *found))
    return pd.DataFrame(rows, columns=_COLUMNS)
