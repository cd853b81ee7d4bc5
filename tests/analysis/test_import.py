import gzip
import io
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image
from scipy import sparse

import phaseline

REAL = np.array([[1.5, 0, 3], [0, -5, 6]])
COMPLEX = REAL + 1j * REAL[::-1]
PIXELS = np.array([[0, 51, 255], [102, 0, 204]], np.uint8)


def stored(path, role):
    with h5py.File(path) as file:
        assert (file.attrs["format"], file.attrs["format_version"]) == ("phaseline arrays", 1)
        node = file[role]
        if isinstance(node, h5py.Dataset):
            assert node.dtype in (np.float64, np.complex128)
            return node[()]
        assert {node[name].dtype.name for name in ("shape", "rows", "column_starts")} == {"int64"}
        parts = tuple(node[name][()] for name in ("values", "rows", "column_starts"))
        matrix = sparse.csc_array(parts, shape=tuple(node["shape"]))
        assert matrix.has_canonical_format
        return matrix


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def imported(analyze):
    """The stored array, and what was printed."""

    def run(role, *words):
        status, output, error = analyze("import", *words, "--as", role, "--output", "out.h5")
        assert (status, error) == (0, "")
        return stored("out.h5", role), output

    return run


@pytest.fixture
def refused(analyze, tmp_path):
    """The message of an import that leaves every file as it was."""

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def run(role, *words):
        before = files()
        status, _, error = analyze("import", "--as", role, "--output", "out.h5", *words)
        assert (status, error.count("\n")) == (2, 1)
        assert files() == before
        return error

    return run


def save_v73(path, variables):
    """Lays variables out as MATLAB's `save -v7.3` does."""

    def entries(values):
        if not np.iscomplexobj(values):
            return values
        return np.ascontiguousarray(values).view([("real", "f8"), ("imag", "f8")])

    def write(group, name, value):
        if isinstance(value, dict):
            node = group.create_group(name)
            for field in value.items():
                write(node, *field)
        elif sparse.issparse(value):
            node, value = group.create_group(name), value.tocsc()
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
            node["data"] = entries(value.data)
            node["ir"], node["jc"] = value.indices.astype("u8"), value.indptr.astype("u8")
        elif isinstance(value, str):
            node = group.create_dataset(name, data=np.uint16([[ord(c)] for c in value]))
        else:
            node = group.create_dataset(name, data=entries(value.T))
        kind = {dict: "struct", str: "char"}.get(type(value), "double")
        node.attrs["MATLAB_class"] = np.bytes_(kind)

    with h5py.File(path, "w", userblock_size=512) as file:
        for variable in variables.items():
            write(file, *variable)
    with Path(path).open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_gzipped_mtx(path, values):
    with gzip.open(path, "wb") as stream:
        scipy.io.mmwrite(stream, values)


def save_npz(path, values):
    (sparse.save_npz if sparse.issparse(values) else np.savez_compressed)(path, values)


WRITERS = {
    "a b é.npz": save_npz,
    "v7 é.mat": lambda path, values: scipy.io.savemat(path, {"Phi": values, "note": "text"}),
    "v73 é.mat": lambda path, values: save_v73(path, {"Phi": values, "note": "text"}),
    "a b é.mtx": scipy.io.mmwrite,
    "a.mtx.gz": save_gzipped_mtx,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("values", [REAL, COMPLEX], ids=["real", "complex"])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array], ids=["dense", "sparse"])
def test_a_matrix_keeps_its_orientation_field_and_storage(imported, name, values, storage):
    WRITERS[name](name, storage(values))
    A, output = imported("A", name)
    assert sparse.issparse(A) == (storage is not np.array) == ("sparse" in output)
    assert sparse.csc_array(A).toarray().tolist() == values.tolist()
    assert f"2 × 3, {'complex' if values is COMPLEX else 'real'}" in output
    A, _ = imported("A", name, "--transpose", "--overwrite")
    assert sparse.csc_array(A).toarray().tolist() == values.T.tolist()


@pytest.mark.parametrize("name", [*WRITERS, "a.npy", "a.png", "a-idx3-ubyte.gz"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_truncated_file_is_refused(refused, tmp_path, name, share):
    values = np.random.default_rng(0).integers(256, size=(30, 40), dtype=np.uint8)
    writers = WRITERS | {
        "a.npy": np.save,
        "a.png": lambda path, values: Image.fromarray(values).save(path),
        "a-idx3-ubyte.gz": lambda path, v: (tmp_path / path).write_bytes(gzip.compress(idx(v))),
    }
    writers[name](name, values)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(share * len(content))])
    assert name in refused("x", name)


@pytest.mark.parametrize("dtype", [">f4", "i2", "c8", bool])
def test_npy_of_any_number_type_and_order(imported, dtype):
    values = np.asfortranarray(REAL.astype(dtype))
    np.save("a.npy", values)
    assert imported("A", "a.npy")[0].tolist() == values.tolist()


def test_nothing_is_unpickled(refused):
    np.save("a.npy", np.array([{}]))
    np.savez("a.npz", np.array([{}]))
    assert "pickle" in refused("x", "a.npy")
    assert "pickle" in refused("x", "a.npz")


@pytest.mark.parametrize("save", [scipy.io.savemat, save_v73])
def test_choosing_a_variable(imported, refused, save):
    save("a.mat", {"Problem": {"A": REAL, "name": "text"}, "y": REAL[:, :1]})
    assert "Problem.A, y; choose one with --variable" in refused("A", "a.mat")
    assert "no numeric array B" in refused("A", "a.mat", "--variable", "B")
    assert imported("A", "a.mat", "--variable", "Problem.A")[0].tolist() == REAL.tolist()
    y, output = imported("y", "a.mat")
    assert y.tolist() == [1.5, 0]
    assert "variable y; a single column, taken as a vector" in output


def test_matlabs_stack_of_images(imported):
    stack = np.arange(24.0).reshape(2, 3, 4)
    save_v73("a.mat", {"faces": stack})
    assert imported("x", "a.mat", "--transpose")[0][1].tolist() == stack[:, :, 1].tolist()


def test_matrix_market_symmetry_and_duplicates(imported, tmp_path):
    banner = "%%MatrixMarket matrix coordinate real symmetric\n"
    (tmp_path / "a.mtx").write_text(banner + "2 2 3\n2 1 5\n1 1 1\n1 1 2\n")
    assert imported("A", "a.mtx")[0].toarray().tolist() == [[3, 5], [5, 0]]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("1 1 1,5", "'1,5'"),
        ("1 1 1.5+02", "'1.5+02'"),
        ("1 1 1 2", "have 4 numbers"),
        ("3 1 1 ", "out of bounds"),
        ("", "ends before its entries"),
    ],
)
def test_matrix_market_entries_are_read_whole(refused, tmp_path, entry, cause):
    banner = "%%MatrixMarket matrix coordinate real general\n"
    (tmp_path / "a.mtx").write_text(banner + "2 2 1\n" + entry)
    assert cause in refused("A", "a.mtx")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("array real symmetric\n3 3\n1\n2\n", "2 entries, but its header promises 6"),
        ("array real symmetric\n3 2\n1\n2\n", "cannot be symmetric"),
        ("array real general\n0 0\n", "empty"),
        ("array real general\n1000000 1000000\n1\n", "promises 1000000000000"),
        ("coordinate real general\n3 3 99999999999\n1 1 1\n", "promises 99999999999"),
        ("coordinate real general\n3 99999999999 1\n1 1 1\n", "no side may exceed"),
        ("coordinate real general\n1000000000 1000 1\n1 1 1\n", "7,451 GiB"),
        ("coordinate real symmetric\n2 2 2\n1 2 3\n2 1 3\n", "both sides of the diagonal"),
    ],
)
def test_matrix_market_headers_are_not_trusted(refused, text, cause):
    Path("a.mtx").write_text("%%MatrixMarket matrix " + text)
    assert cause in refused("x", "a.mtx")


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize(
    ("symmetry", "entries", "expected"),
    [("symmetric", "1\n2\n3", [[1, 2], [2, 3]]), ("skew-symmetric", "2", [[0, -2], [2, 0]])],
)
def test_matrix_market_from_an_editor(imported, newline, symmetry, entries, expected):
    text = f"%%MatrixMarket matrix array real {symmetry}\n% é\n2 2\n{entries}\n\n"
    Path("a.mtx").write_text(text.upper(), encoding="utf-8-sig", newline=newline)
    assert imported("A", "a.mtx")[0].tolist() == expected


def test_absurd_sizes_are_refused_from_the_header(refused):
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, fields)
    Path("a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile("a.npz", "w") as archive:
        archive.write("a.npy")
    with h5py.File("a.mat", "w") as file:
        file.create_dataset("x", fields["shape"], "f8").attrs["MATLAB_class"] = np.bytes_("double")
    assert "header promises 8000000000128" in refused("x", "a.npy")
    assert "header promises 8000000000128" in refused("x", "a.npz")
    assert "7,451 GiB" in refused("x", "a.mat")


def test_barts_pair_in_capitals(imported):
    Path("K.HDR").write_text("# DIMENSIONS\n2 3\n")
    COMPLEX.T.astype("<c8").tofile("K.CFL")
    assert imported("kspace", "K.HDR")[0].tolist() == COMPLEX.tolist()


def test_sparse_indices_out_of_range(refused):
    np.savez("a.npz", format="csr", shape=[1, 2], data=[1.0], indices=[7], indptr=[0, 1])
    assert "a.npz" in refused("A", "a.npz")


def idx(values):
    return struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape) + values.tobytes()


@pytest.mark.parametrize("name", ["t10k-images-idx3-ubyte.gz", "t10k-images.idx3-ubyte", "a.idx"])
def test_idx(imported, refused, tmp_path, name):
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(idx(PIXELS[None])[:-1]))
    assert "header promises 22" in refused("x", name)
    (tmp_path / name).write_bytes(pack(idx(PIXELS[None])))
    assert imported("x", name)[0].tolist() == [(PIXELS / 255).tolist()]


@pytest.mark.parametrize("ending", ["png", "TIF", "pgm"])
@pytest.mark.parametrize("depth", [8, 16])
def test_grey_levels(imported, ending, depth):
    Image.fromarray(PIXELS if depth == 8 else PIXELS * np.uint16(257)).save(f"a.{ending}")
    np.testing.assert_allclose(imported("x", f"a.{ending}")[0], [PIXELS / 255])


def test_a_colour_photograph_is_grey_and_upright(imported):
    exif = Image.Exif()
    exif[0x0112] = 6  # The camera was turned.
    Image.new("RGB", (16, 8), (255, 0, 0)).save("a.jpg", exif=exif)
    np.testing.assert_allclose(imported("x", "a.jpg")[0], np.full((1, 16, 8), 0.299), atol=0.01)


def test_a_folder_and_pages_stack_in_natural_order(imported, refused, tmp_path):
    folder = tmp_path / "my images"
    folder.mkdir()
    assert "no images" in refused("x", folder)
    pages = [Image.new("L", (3, 2), level) for level in range(12)]
    for level in range(10):
        pages[level].save(folder / f"face{level + 1}.png")
    pages[10].save(folder / "last.tiff", save_all=True, append_images=pages[11:])
    (folder / "._face1.png").write_text("what macOS leaves")
    (folder / "notes.txt").write_text("faces")
    assert list(imported("x", folder)[0][:, 0, 0] * 255) == list(range(12))
    Image.new("L", (2, 3)).save(folder / "odd.png")
    assert "odd.png: it gives 3 × 2" in refused("x", folder, "--overwrite")


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4)])
@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
def test_a_single_image_or_volume(imported, name, shape):
    values = np.arange(np.prod(shape)).reshape(shape)
    save_npz(name, values) if name == "a.npz" else save_v73(name, {"x": values})
    assert imported("x", name, "--single")[0].tolist() == [values.tolist()]
    assert imported("x", name, name, "--single", "--overwrite")[0].shape == (2, *shape)
    with pytest.raises(phaseline.AnalysisError, match=f"has {values.size}, weights"):
        phaseline.save_arrays("out.h5", weights=[1, 1])


def test_an_image_file_is_single_already(imported):
    Image.fromarray(PIXELS).save("a.png")
    assert imported("x", "a.png", "--single")[0].shape == (1, 2, 3)


def test_a_range_of_rows_as_images(imported, refused):
    values = np.arange(30).reshape(5, 6)
    np.save("a.npy", values)
    assert "row 6, but the last is 5" in refused("x", "a.npy", "--rows", "2-6")
    assert "row 6, but the last is 5" in refused("x", "a.npy", "--rows", "6-")
    assert "6 entries, but --shape has 4" in refused("x", "a.npy", "--shape", "2x2")
    for option in ("--rows=1-2", "--shape=2x3", "--single"):
        assert "applies only to x" in refused("A", "a.npy", option)
    assert "--prefix does not go with --as x" in refused("x", "a.npy", "--prefix", "a")
    assert imported("y", "a.npy", "--rows", "4-")[0].tolist() == values[3:].tolist()
    x, _ = imported("x", "a.npy", "--rows", "2-3", "--shape", "2x3")
    assert x.tolist() == values[1:3].reshape(2, 2, 3).tolist()


@pytest.mark.parametrize("option", ["--rows=0-3", "--rows=3-2", "--rows=0:3", "--shape=0x3"])
def test_malformed_ranges_and_shapes(analyze, capsys, option):
    with pytest.raises(SystemExit):
        analyze("import", "a.npy", "--as", "x", "--output", "out.h5", option)
    assert "such as" in capsys.readouterr().err


@pytest.mark.parametrize("white", [True, np.uint8(1), np.uint8(255), np.uint16(65535)])
def test_an_image_as_a_mask(imported, white):
    Image.fromarray((PIXELS > 0) * white).save("a.png")
    mask, output = imported("mask", "a.png")
    assert mask.tolist() == [[0, 1, 1], [1, 0, 1]]
    assert "4 of 6 sampled" in output


def test_a_grey_or_transparent_image_is_no_mask(refused):
    Image.fromarray(PIXELS).save("grey.png")
    Image.new("RGBA", (3, 2), (255, 255, 255, 0)).save("clear.png")
    assert "is 51, but a mask has no grey" in refused("mask", "grey.png")
    assert "transparent" in refused("mask", "clear.png")


@pytest.mark.parametrize("shape", [(6,), (1, 6), (3, 2), (3, 1, 2)])
@pytest.mark.parametrize("one", [True, 1.0, 255, 1 + 0j])
def test_a_mask_and_kspace_keep_their_shape(shape, one):
    sampled, kspace = REAL.reshape(shape) != 0, COMPLEX.reshape(shape)
    phaseline.save_arrays("out.h5", mask=np.asfortranarray(sampled * one), kspace=kspace)
    assert stored("out.h5", "mask").tolist() == sampled.tolist()
    assert stored("out.h5", "kspace").tolist() == kspace.tolist()


def test_kspace_must_fit_the_mask(imported, refused):
    phaseline.save_arrays("out.h5", mask=REAL != 0, x=REAL[None], y=[1, 2, 3, 4])
    np.save("one.npy", COMPLEX)
    np.save("last.npy", np.stack([COMPLEX] * 4, axis=-1))
    assert "is 3 × 2, but the mask is 2 × 3" in refused("kspace", "one.npy", "--transpose")
    assert "--transpose" in refused("kspace", "last.npy")
    assert imported("kspace", "last.npy", "--transpose")[0].tolist() == [COMPLEX.tolist()] * 4
    stack, _ = imported("kspace", "one.npy", "one.npy", "--overwrite")
    assert stack.tolist() == [COMPLEX.tolist()] * 2


@pytest.mark.parametrize("name", ["a.cfl", "a.hdr"])
def test_barts_pair(imported, refused, tmp_path, name):
    header, data = tmp_path / "a.hdr", tmp_path / "a.cfl"
    header.write_text("# Dimensions\n1 2 3 1 1 \n# Command\nfft 6 b a\n")
    assert "a.cfl" in refused("kspace", name)
    data.write_bytes(struct.pack("<10f", *range(10)))
    assert "40 bytes, but its header promises 48" in refused("kspace", name)
    data.write_bytes(struct.pack("<12f", *range(12)))
    kspace, _ = imported("kspace", name)
    assert kspace.tolist() == [[1j, 4 + 5j, 8 + 9j], [2 + 3j, 6 + 7j, 10 + 11j]]
    header.write_text("ENVI\nsamples = 3\n")
    assert "under '# Dimensions'" in refused("kspace", name, "--overwrite")


def test_vectors_stack_as_rows(imported, refused):
    np.save("a.npy", REAL[0])
    np.save("b.npy", COMPLEX[1][:, None])
    assert "one file" in refused("A", "a.npy", "b.npy")
    assert imported("y", "a.npy", "b.npy")[0].tolist() == [list(REAL[0]), list(COMPLEX[1])]


@pytest.mark.parametrize(
    ("role", "values", "cause"),
    [
        ("A", np.ones(3), "a vector of 3, but A must be"),
        ("A", np.ones((0, 3)), "empty"),
        ("A", np.array([[1, 2], [np.nan, 4]]), "entry (2, 1), counted from 1, is nan"),
        ("A", sparse.csr_array([[0, 0, np.inf], [1, 0, 0]]), "entry (1, 3)"),
        ("x", np.ones((2, 2, 2, 2, 2)), "2 × 2 × 2 × 2 × 2"),
        ("mask", np.ones((2, 2, 2, 2)), "1 to 3 dimensions"),
        ("mask", np.zeros((2, 2), bool), "the mask is empty"),
        (
            "mask",
            np.array([[1, 0.5]]),
            "entry (1, 2), counted from 1, is 0.5, but a mask has no grey",
        ),
        ("mask", np.array([0, 1, 255]), "is 1, but a mask has no grey"),
        ("mask", np.array([1, 1j]), "is 0+1j"),
        ("mask", np.array([1, np.nan]), "is nan"),
        ("kspace", np.array([1j, np.nan]), "entry (2), counted from 1, is (nan"),
        ("x", np.array(["1"]), "not numbers"),
        ("y", np.array(1.0), "a single number"),
        ("weights", REAL, "must be a vector"),
        ("weights", REAL[1], "weight 2 is -5.0"),
        ("weights", COMPLEX[0, 2:], "not a nonnegative real"),
    ],
)
def test_wrong_shapes_and_values(refused, role, values, cause):
    save_npz("bad.npz", values)
    message = refused(role, "bad.npz")
    assert "bad.npz" in message
    assert cause in message
    with pytest.raises(phaseline.AnalysisError) as caught:
        phaseline.save_arrays("out.h5", **{role: values})
    assert cause in str(caught.value)


def test_roles_are_added_and_must_agree(imported, refused):
    phaseline.save_arrays("out.h5", A=sparse.coo_array(REAL), weights=[1, 2, 3])
    np.save("two.npy", REAL[:, 0])
    np.save("three.npy", REAL[0])
    assert "disagree on m: A (2 × 3) has 2, y (a vector of 3) has 3" in refused("y", "three.npy")
    assert "disagree on N" in refused("x", "two.npy")
    imported("y", "two.npy")
    assert "has y already; pass --overwrite" in refused("y", "two.npy")
    with pytest.raises(phaseline.AnalysisError, match="overwrite=True"):
        phaseline.save_arrays("out.h5", y=[7, 8])
    phaseline.save_arrays("out.h5", y=[7, 8], overwrite=True)
    assert stored("out.h5", "y").tolist() == [7, 8]
    assert stored("out.h5", "A").toarray().tolist() == REAL.tolist()
    assert stored("out.h5", "weights").tolist() == [1, 2, 3]


@pytest.mark.parametrize("is_hdf5", [False, True])
def test_another_file_is_replaced_only_on_request(imported, refused, tmp_path, is_hdf5):
    np.save("a.npy", REAL)
    (tmp_path / "out.h5").write_text("notes")
    if is_hdf5:
        with h5py.File("out.h5", "w") as file:
            file["points"] = [1]
    assert "not an array file" in refused("A", "a.npy")
    assert "overwrite the source" in refused("A", "a.npy", "--output", "a.npy", "--overwrite")
    imported("A", "a.npy", "--overwrite")


def test_a_failed_write_leaves_the_old_file(refused, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "")

    phaseline.save_arrays("out.h5", A=REAL)
    np.save("a.npy", REAL)
    monkeypatch.setattr(h5py.Group, "__setitem__", full_disk)
    assert "cannot write out.h5: No space" in refused("x", "a.npy")


def test_missing_files_unknown_formats_and_idle_options(refused, tmp_path):
    (tmp_path / "a.xlsx").touch()
    np.save("a.npy", REAL)
    assert "absent.mtx: No such file" in refused("A", "absent.mtx")
    assert "no known format" in refused("A", "a.xlsx")
    assert "--variable applies only" in refused("A", "a.npy", "--variable", "A")
    assert "only to text" in refused("A", "a.npy", "--header-rows", "1")
