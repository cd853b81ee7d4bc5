"""A user's own HDF5 file is read as other programs write it."""

import h5py
import numpy as np
import pytest
from support.arrays import normal
from support.storage import measure_bytes_read
from support.studies import OWN_DATA, SOLVE, assert_refused


def to_compound(values, real, imaginary):
    """The imaginary part comes first, since only the names say which is which."""
    compound = np.empty(values.shape, [(imaginary, "f8"), (real, "f8")])
    compound[real], compound[imaginary] = values.real, values.imag
    return compound


@pytest.mark.parametrize("names", [("real", "imag"), ("Re", "Im")])
def test_a_complex_compound_with_y_as_a_column(arrays, solve, names):
    A = normal(np.random.default_rng(0), (6, 10), complex)
    x = (2 - 1j) * np.eye(10)[3]
    arrays(A=to_compound(A, *names), y=to_compound((A @ x)[:, None], *names))
    solution = solve("--signal.complex=true", "--solver.name=omp", "--solver.k=1")
    np.testing.assert_allclose(solution.estimate, x, atol=1e-12, strict=True)


def test_another_compound_is_refused_with_the_accepted_names(cli, ini, arrays):
    arrays(A=to_compound(np.eye(3), "amplitude", "phase"), y=np.ones(3))
    assert_refused(cli("solve", ini(SOLVE), check=False), "arrays.h5", "(real, imag)")


def test_a_missing_filter_is_named(cli, ini, arrays):
    with h5py.File(arrays(y=np.ones(40)), "r+") as file:
        file.create_dataset("A", data=np.eye(40), compression="lzf")
    assert_refused(cli("solve", ini(SOLVE), check=False), "arrays.h5", "filter lzf", "import")


def test_compressed_chunks_are_not_read_again_for_each_block_or_trial(cli, ini, tmp_path):
    random = np.random.default_rng(0)
    arrays = {"A": normal(random, (256, 1024)), "x": normal(random, (256, 1024))}
    bytes_read = {}
    for compression in (None, "gzip"):
        with h5py.File(tmp_path / "arrays.h5", "w") as file:
            for role, values in arrays.items():
                chunks = compression and (256, 64)
                file.create_dataset(role, data=values, compression=compression, chunks=chunks)
        arguments = ["--trials=40", "--solver.name=omp", "--solver.k=1", "--overwrite"]
        with cli.start_run(ini(OWN_DATA), *arguments, output=tmp_path / "result.h5") as job:
            bytes_read[compression] = measure_bytes_read(job)
    assert bytes_read["gzip"] < 1.5 * bytes_read[None]
