"""Decodes TIFF files with tifffile, which returns the samples without interpreting them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffFile, TiffPage

from phaseline.importing.raster import ORIENTATION_TAG, Raster, get_white_level
from phaseline.importing.source import Array, check_memory, check_promise

_COLOR_CHANNEL_COUNTS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}


def decode_tiff(path: Path) -> list[Raster]:
    """Returns the pages in file order, without thumbnails and transparency masks."""
    with _raise_logged_errors(), TiffFile(path) as tiff:
        return [
            _interpret_samples(page, plane)
            for page, samples in _iterate_pages(tiff)
            for plane in _split_planes(page, samples)
        ]


def _split_planes(page: TiffPage, samples: Array) -> Array:
    """Returns the samples as count × height × width × channels."""
    # `shaped` is separate channels × depth × height × width × interleaved channels.
    interleaved = np.moveaxis(samples.reshape(-1, *page.shaped), 1, -1)
    return interleaved.reshape(-1, page.imagelength, page.imagewidth, page.samplesperpixel)


def _iterate_pages(tiff: TiffFile) -> Iterator[tuple[TiffPage, Array]]:
    """Yields each page with the samples that its tags describe."""
    if len(tiff.pages) == 1 and tiff.series[0].is_truncated:
        # ImageJ writes the tags of the first page only, for a stack of over 4 GiB.
        yield tiff.pages.first, tiff.series[0].asarray()
        return
    pages = [page.aspage() for page in tiff.pages]
    for page in [page for page in pages if not (page.is_reduced or page.is_mask)] or pages:
        if page.dtype is None:
            raise ValueError(
                f"it has unsupported samples: BitsPerSample = {page.bitspersample}, "
                f"SampleFormat = {page.sampleformat}"
            )
        check_memory(page.shape, page.dtype.itemsize)
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)
        check_promise(min(end, tiff.filehandle.size), end)
        yield page, page.asarray()


@contextmanager
def _raise_logged_errors() -> Iterator[None]:
    """Raises ValueError for a broken chain of pages, which tifffile only logs."""
    errors = []

    def record_error(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            errors.append(record.getMessage().rpartition("> ")[2])
        return False

    logger = logging.getLogger("tifffile")
    logger.addFilter(record_error)
    try:
        yield
    finally:
        logger.removeFilter(record_error)
        if errors:
            raise ValueError(f"it is truncated or damaged: {errors[0]}")


def _count_color_channels(page: TiffPage) -> int:
    """Returns how many of a pixel's samples give its color. Any others must be alpha."""
    color_count = _COLOR_CHANNEL_COUNTS.get(page.photometric)
    # tifffile converts YCbCr to RGB only while it decodes interleaved JPEG.
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    if color_count is None or (
        page.photometric == PHOTOMETRIC.YCBCR
        and not (is_jpeg and page.planarconfig == PLANARCONFIG.CONTIG)
    ):
        name = getattr(page.photometric, "name", page.photometric)
        raise ValueError(f"its color space {name} is unsupported; save it as grayscale or RGB")
    if color_count == 1 and page.samplesperpixel > 1 + _has_alpha(page):
        raise ValueError(
            f"it has {page.samplesperpixel} bands that are neither RGB nor gray with alpha; "
            "save each band as a page"
        )
    return color_count


def _has_alpha(page: TiffPage) -> bool:
    return page.extrasamples[:1] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))


def _interpret_samples(page: TiffPage, samples: Array) -> Raster:
    """Applies the page's photometric interpretation to height × width × channels samples."""
    # A tuple of unequal depths, such as RGB565, is decoded to the full range of its type.
    bit_depth = page.bitspersample if isinstance(page.bitspersample, int) else 8
    white_level = get_white_level(samples.dtype, bit_depth)
    color_count = _count_color_channels(page)
    colors = samples[..., :color_count]
    opaque_level = white_level or 1
    has_transparency = _has_alpha(page) and (samples[..., color_count] < opaque_level).any()
    notes: tuple[str, ...] = ()
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colors, notes = _invert_levels(colors, bit_depth), ("WhiteIsZero inverted",)
    elif page.photometric == PHOTOMETRIC.PALETTE:
        colors, white_level = _apply_palette(page.colormap, colors[..., 0])
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        reflected = _invert_levels(colors, bit_depth).astype(np.float64)
        colors = reflected[..., :3] * reflected[..., 3:] / opaque_level
    orientation = int(page.tags.valueof(ORIENTATION_TAG, 1))
    return Raster(colors, white_level, bool(has_transparency), orientation, notes)


def _invert_levels(samples: Array, bit_depth: int) -> Array:
    """Mirrors the samples within their type's range, which is [0, 1] for floats."""
    if samples.dtype.kind == "u":
        return (1 << bit_depth) - 1 - samples
    return ~samples if samples.dtype.kind in "bi" else 1 - samples


def _apply_palette(colormap: Array, indices: Array) -> tuple[Array, int]:
    """Returns the RGB samples and their white level."""
    # The entries have 16 bits, but Pillow and ImageJ store 8-bit colors in the high byte alone.
    white_level = 65535 if (colormap % 256).any() else 255 * 256
    return colormap.T[indices.astype(np.intp)], white_level
