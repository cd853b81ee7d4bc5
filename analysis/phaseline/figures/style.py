"""The look that all figures share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, LogLocator, NullFormatter, StrMethodFormatter

from phaseline.arrays import Floats

STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.linewidth": 0.7,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": True,
    "axes.formatter.limits": (-4, 8),
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "lines.linewidth": 1.0,
    "lines.markersize": 4,
    "hatch.linewidth": 0.4,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "savefig.dpi": 300,
    # Publishers refuse the Type 3 fonts that Matplotlib embeds by default.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
}

DELTA_LABEL = r"Undersampling $\delta = m/N$"
RHO_LABEL = r"Sparsity $\rho = k/m$"
ERROR_LABEL = r"$\|\hat{x} - x\|_2 \,/\, \|x\|_2$"
_KEY_LABELS = {
    "problem.k": "Nonzero entries $k$",
    "problem.rho": RHO_LABEL,
    "problem.m": "Measurements $m$",
    "problem.delta": DELTA_LABEL,
    "problem.N": "Unknowns $N$",
    "noise.sigma": r"Noise deviation $\sigma$",
    "noise.eta": r"Noise bound $\eta$",
    "noise.snr": "Signal-to-noise ratio (dB)",
    "geometry.radius": "Radius $r$",
    "network.width": "Units in each hidden layer",
    "network.depth": "Hidden layers",
    "signal.depth": "Layers $d$",
    "train.samples": "Training samples",
    "stability.norm": r"Perturbation $\|r\|_2 \,/\, \|x\|_2$",
    "operator.digits": "Digits $K$",
}
MIDPOINT_LABEL = r"50% point $\rho_{50} = k_{50}/m$"

# Okabe and Ito's palette, with wine for its faint yellow. Black is kept for theory.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255")
# For figures with many ensembles.
_MORE_COLOURS = ("#332288", "#999933", "#777777", "#8C510A", "#AA44CC", "#44AA99")
_MARKERS = "os^Dv<>pPX*h"


def series_style(number: int) -> dict[str, Any]:
    """A colour and a marker; the pair first repeats after 156 series."""
    colours = COLOURS + _MORE_COLOURS
    return {
        "color": colours[number % len(colours)],
        "marker": _MARKERS[number % len(_MARKERS)],
        # Series on the same instances often coincide; a hollow marker lets the other show.
        "fillstyle": "none" if number % 2 else "full",
        "markersize": 4.8 if number % 2 else 3.6,
        "markeredgewidth": 0.7,
    }


def literal(text: str) -> str:
    """Text from a result, kept from being read as mathematics."""
    # A legend would skip a label that starts with an underscore.
    return "\N{ZERO WIDTH SPACE}" * text.startswith("_") + text.replace("$", r"\$")


def key_label(key: str) -> str:
    """The label of an axis along this key."""
    return _KEY_LABELS.get(key, literal(key))


def use_log_y(axes: Axes, *values: Floats) -> None:
    """Makes the vertical axis logarithmic, unless it would have nothing to show."""
    if any((np.isfinite(part) & (part > 0)).any() for part in values):
        axes.set_yscale("log", nonpositive="mask")


def delta_scale(deltas: Floats) -> str:
    """The scale of an axis in δ."""
    return "log" if is_geometric(deltas) and deltas.max() > 30 * deltas.min() else "linear"


def is_geometric(values: Floats) -> bool:
    """Whether the values span a wide range, and lie more evenly on a logarithmic axis."""
    values = np.unique(values[np.isfinite(values)])
    if len(values) < 3 or values[0] <= 0 or values[-1] < 16 * values[0]:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.max() / logarithmic.sum() < linear.max() / linear.sum())


def tidy_log_ticks(axes: Axes) -> None:
    """Plain numbers on short logarithmic axes, whose default labels collide or are absent."""
    for axis in (axes.xaxis, axes.yaxis):
        low, high = sorted(axis.get_view_interval())
        if axis.get_scale() != "log":
            continue
        axis.set_minor_formatter(NullFormatter())
        if isinstance(axis.get_major_locator(), FixedLocator):
            continue
        if high < 200 * low and low > 1e-4 and high < 1e5:
            steps: tuple[float, ...] = (
                (1.0, 2.0, 5.0) if high > 10 * low else (1.0, 1.5, 2.0, 3.0, 5.0, 7.0)
            )
            is_narrow = axis is axes.xaxis and axes.bbox.width < 2.6 * axes.figure.dpi
            if is_narrow and low < 0.05 and high > 40 * low:  # Long decimals would touch.
                steps = (1.0,)
            axis.set_major_locator(LogLocator(subs=steps))
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
