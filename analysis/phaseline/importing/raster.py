"""A decoded image of any format, and its conversion to gray levels."""

from dataclasses import dataclass

import numpy as np

from phaseline.importing.source import Array

# ITU-R BT.601, in thousandths, so that a gray pixel of integer samples keeps its exact level.
_LUMA_WEIGHTS = np.array([299.0, 587.0, 114.0])
_MAX_SCALED_BITS = 16
# For each value of the TIFF and Exif tag: whether to transpose, and the axes to flip after that.
_ORIENTATIONS = {
    2: (False, (1,)),
    3: (False, (0, 1)),
    4: (False, (0,)),
    5: (True, ()),
    6: (True, (1,)),
    7: (True, (0, 1)),
    8: (True, (0,)),
}
ORIENTATION_TAG = 0x0112


@dataclass(frozen=True)
class Raster:
    """One page of an image file, with black at level 0."""

    # height × width × channels, with one gray channel or three of RGB.
    samples: Array
    # None if the samples are measured values with no fixed range.
    white_level: int | None
    has_transparency: bool = False
    orientation: int = 1
    notes: tuple[str, ...] = ()

    @property
    def is_color(self) -> bool:
        """Whether `samples` has RGB channels."""
        return bool(self.samples.shape[-1] == 3)

    def compute_gray_levels(self) -> Array:
        """Returns the unscaled luma as height × width, oriented as a viewer displays it."""
        levels = self.samples @ _LUMA_WEIGHTS / 1000 if self.is_color else self.samples[..., 0]
        is_transposed, flipped_axes = _ORIENTATIONS.get(self.orientation, (False, ()))
        return np.flip(levels.T if is_transposed else levels, flipped_axes)


def get_white_level(dtype: np.dtype[np.generic], bit_depth: int) -> int | None:
    """Returns the largest sample value, or None for floats and integers of over 16 bits."""
    if dtype.kind not in "biu" or bit_depth > _MAX_SCALED_BITS:
        return None
    return (1 << (bit_depth - (dtype.kind == "i"))) - 1


def split_alpha(samples: Array, white_level: int | None, orientation: int = 1) -> Raster:
    """Builds a raster from gray or RGB channels, which an alpha channel may follow."""
    samples = np.atleast_3d(samples)
    color_count = 1 if samples.shape[-1] < 3 else 3
    has_transparency = bool((samples[..., color_count:] < (white_level or 1)).any())
    return Raster(samples[..., :color_count], white_level, has_transparency, orientation)
