"""Reads images as gray levels, each format with a library that keeps its full bit depth."""

import warnings
from pathlib import Path

import imagecodecs
import netpbmfile
import numpy as np
from PIL import Image, ImageSequence, UnidentifiedImageError

from phaseline.importing.raster import ORIENTATION_TAG, Raster, get_white_level, split_alpha
from phaseline.importing.source import Array, Request, Source
from phaseline.importing.tiff import decode_tiff

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".jp2"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
)

_TIFF_BYTE_ORDER_MARKS = (b"II", b"MM")
_PNG_BIT_DEPTH_OFFSET = 24
# The markers SOC and SIZ, and the offset from them to the first component's sign and bit depth.
_JPEG2000_CODESTREAM_START = b"\xff\x4f\xff\x51"
_JPEG2000_BIT_DEPTH_OFFSET = 42


def read_image(path: Path, request: Request) -> Source:
    """The file's pages as count × height × width, upright as a viewer shows them.

    A mask of one page is height × width.
    """
    if request.role not in ("x", "y", "mask"):
        raise ValueError(f"an image can be imported as x, y or mask, but not as {request.role}")
    rasters = _decode_image(path)
    if not rasters:
        raise ValueError("it has no pages")
    convert = _convert_to_mask if request.role == "mask" else _convert_to_intensities
    pages = [convert(raster) for raster in rasters]
    for number, page in enumerate(pages, 1):
        if page.shape != pages[0].shape:
            raise ValueError(
                f"its pages differ in size: page {number} is {page.shape[0]} × {page.shape[1]}, "
                f"and page 1 is {pages[0].shape[0]} × {pages[0].shape[1]}"
            )
    if request.role == "mask":
        return Source(pages[0] if len(pages) == 1 else np.stack(pages), ["black is not sampled"])
    notes = (note for raster in rasters for note in _describe_conversion(raster))
    return Source(np.stack(pages), list(dict.fromkeys(notes)))


def _convert_to_mask(raster: Raster) -> Array:
    """Maps white to 255 and scales nothing, since an image of the levels 0 and 1 is a mask too."""
    if raster.has_transparency:
        raise ValueError("it has transparent pixels, but a mask must be black and white")
    levels = raster.compute_gray_levels()
    return np.where(levels == raster.white_level, np.float64(255), levels)


def _convert_to_intensities(raster: Raster) -> Array:
    return raster.compute_gray_levels() / np.float64(raster.white_level or 1)


def _describe_conversion(raster: Raster) -> list[str]:
    content = "luma of the colours" if raster.is_color else "grey levels"
    scaling = f"divided by {raster.white_level}" if raster.white_level else "not scaled"
    transparency = ["transparency ignored"] if raster.has_transparency else []
    return [f"{content}, {scaling}", *raster.notes, *transparency]


def _decode_image(path: Path) -> list[Raster]:
    with path.open("rb") as stream:
        if stream.read(2) in _TIFF_BYTE_ORDER_MARKS:
            return decode_tiff(path)
    with warnings.catch_warnings():
        # Pillow warns of large images and odd tags, and itself refuses absurd sizes.
        warnings.simplefilter("ignore")
        try:
            with Image.open(path) as image:
                return _decode_frames(path, image)
        except UnidentifiedImageError as error:
            raise ValueError(
                "its header is not that of a PNG, 8-bit JPEG, TIFF, BMP, GIF, WebP, JPEG 2000 or "
                "PNM image"
            ) from error
        except Image.DecompressionBombError as error:
            raise ValueError(f"it is too large; save it as TIFF or .npy ({error})") from error


def _decode_frames(path: Path, image: Image.Image) -> list[Raster]:
    """Pillow reduces color samples to 8 bits, so it decodes only the formats that have no more."""
    if image.format == "PNG" and path.read_bytes()[_PNG_BIT_DEPTH_OFFSET] == 16:
        return _decode_png16(path.read_bytes(), image)
    if image.format == "JPEG2000" and image.mode not in ("P", "PA", "CMYK"):
        return [_decode_jpeg2000(path.read_bytes())]
    if image.format == "PPM" and image.mode not in ("1", "F"):
        with netpbmfile.NetpbmFile(path) as file:
            frames = file.asarray().reshape(-1, file.height, file.width, file.depth)
            return [split_alpha(frame, file.maxval) for frame in frames]
    # A camera's further frames are previews.
    pages = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
    return [_decode_with_pillow(page) for page in pages]


def _get_orientation(image: Image.Image) -> int:
    return int(image.getexif().get(ORIENTATION_TAG, 1))


def _decode_with_pillow(page: Image.Image) -> Raster:
    if page.mode == "F":
        return split_alpha(np.asarray(page), None)
    mode = "LA" if page.mode in ("1", "L", "LA") else "RGBA"
    return split_alpha(np.asarray(page.convert(mode)), 255, _get_orientation(page))


def _decode_png16(content: bytes, image: Image.Image) -> list[Raster]:
    if getattr(image, "n_frames", 1) > 1:
        raise ValueError("it is an animated 16-bit PNG; save its frames as the pages of a TIFF")
    return [split_alpha(imagecodecs.png_decode(content), 65535, _get_orientation(image))]


def _decode_jpeg2000(content: bytes) -> Raster:
    samples = imagecodecs.jpeg2k_decode(content)
    depth_field = content[content.index(_JPEG2000_CODESTREAM_START) + _JPEG2000_BIT_DEPTH_OFFSET]
    return split_alpha(samples, get_white_level(samples.dtype, (depth_field & 0x7F) + 1))
