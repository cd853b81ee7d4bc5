"""Reads WAV files of integer PCM or floating-point samples."""

import warnings
from pathlib import Path

import numpy as np
import scipy

from phaseline.importing.source import Request, Source


def read_wav(path: Path, _: Request) -> Source:
    """Returns one row for each channel. Integer samples are scaled to [-1, 1)."""
    with warnings.catch_warnings():
        # SciPy warns of metadata chunks, and also only warns of a truncated file.
        warnings.simplefilter("ignore", scipy.io.wavfile.WavFileWarning)
        warnings.filterwarnings("error", "Reached EOF prematurely")
        try:
            sample_rate, samples = scipy.io.wavfile.read(path)
        except scipy.io.wavfile.WavFileWarning as error:
            raise ValueError(f"it is truncated: {error}") from error
    channel_count = 1 if samples.ndim == 1 else samples.shape[1]
    channels = "mono" if channel_count == 1 else f"{channel_count} channels as rows"
    description = f"{channels}, {sample_rate} Hz"
    if samples.dtype.kind == "f":
        return Source(samples.T, [description, "floating-point samples, not scaled"])
    # SciPy left-justifies 24-bit samples in 32 bits. Samples of 8 bits are unsigned.
    full_scale = 2.0 ** (8 * samples.dtype.itemsize - 1)
    offset = 1 if samples.dtype == np.uint8 else 0
    return Source(samples.T / full_scale - offset, [description, "samples scaled to [-1, 1)"])
