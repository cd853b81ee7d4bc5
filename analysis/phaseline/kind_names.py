"""The kinds of figure, apart from `kinds` so that the command line needs no pandas."""

KINDS = (
    "phase", "universality", "scaling", "curve", "midpoint", "measurements", "trace", "map",
    "geometry", "bounds", "architecture", "noise", "loss", "estimate", "quality", "convergence",
    "barrier", "stability", "images", "landscape", "risk", "error_bounds", "denoising", "atoms",
)  # fmt: skip
