"""Chooses a file's reader by its name."""

import re
from collections.abc import Callable
from pathlib import Path

from phaseline.importing.bart import read_cfl
from phaseline.importing.hdf5_input import read_hdf5
from phaseline.importing.idx import read_idx
from phaseline.importing.images import IMAGE_SUFFIXES, read_image
from phaseline.importing.matlab import read_mat
from phaseline.importing.matrix_market import read_matrix_market, read_matrix_market_archive
from phaseline.importing.numpy_files import read_npy, read_npz
from phaseline.importing.source import COMPRESSION_PATTERN, Request, Source
from phaseline.importing.text import read_text
from phaseline.importing.wav import read_wav

_Reader = Callable[[Path, Request], Source]

_READERS: dict[str, _Reader] = {
    r"\.npy": read_npy,
    r"\.npz": read_npz,
    r"\.mat": read_mat,
    r"\.(h5|hdf5?|he5)": read_hdf5,
    r"\.wav": read_wav,
    r"\.(cfl|hdr)": read_cfl,
    r"\.(mtx|mm)" + COMPRESSION_PATTERN: read_matrix_market,
    r"\.tgz|\.tar" + COMPRESSION_PATTERN: read_matrix_market_archive,
    r"\.(csv|tsv|tab|txt|dat|asc)" + COMPRESSION_PATTERN: read_text,
    r"[-._]idx\d*(-[a-z]+)?" + COMPRESSION_PATTERN: read_idx,
    "|".join(map(re.escape, IMAGE_SUFFIXES)): read_image,
}


def read(path: Path, request: Request) -> Source:
    """The array in the file."""
    name = path.name.lower()
    reader = next((r for ending, r in _READERS.items() if re.search(f"({ending})$", name)), None)
    if reader is None:
        raise ValueError(
            "its name gives no known format; the endings are .npy, .npz, .mat, .h5, .wav, .cfl, "
            ".tar.gz and those of images, and .mtx, .csv, .tsv, .txt, .dat, .idx and -idx3-ubyte, "
            "which .gz, .bz2 or .xz may follow"
        )
    if request.variable and reader not in (
        read_npz,
        read_mat,
        read_hdf5,
        read_matrix_market_archive,
    ):
        raise ValueError("--variable applies only to .npz, .mat, HDF5 and tar files")
    text_options = request.decimal, request.header_rows, request.label_columns
    if reader is not read_text and text_options != (None, None, None):
        raise ValueError("--decimal, --header-rows and --label-columns apply only to text files")
    if path.is_file() and path.stat().st_size == 0:
        raise ValueError("the file is empty, so it holds no numbers")
    return reader(path, request)
