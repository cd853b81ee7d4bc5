"""Images, audio, HDF5, Matrix Market, BART and R files, each against the values written to it."""

import bz2
import gzip
import lzma
import struct
import tarfile
import wave
import zlib
from pathlib import Path

import h5py
import imagecodecs
import numpy as np
import pytest
import scipy.io
import tifffile
from PIL import Image, ImageOps
from scipy import sparse

import phaseline

LEVELS = np.array([[0, 20, 40, 65535], [300, 301, 30000, 7]], np.uint16)
COLORS = np.stack([LEVELS, LEVELS[::-1], LEVELS[:, ::-1]], axis=-1)
LUMA = COLORS @ [0.299, 0.587, 0.114] / 65535
MATRIX = np.array([[1.5, 0, 3], [0, -5, 6]])


@pytest.fixture
def run_import(analyze, tmp_path, monkeypatch):
    """Returns the stored array, or the message of a refusal."""
    monkeypatch.chdir(tmp_path)

    def run(role, *arguments):
        status, _, error = analyze(
            "import", *arguments, "--as", role, "--output", "out.h5", "--overwrite"
        )
        if status:
            assert (status, error.count("\n")) == (2, 1)
            return error
        assert error == ""
        with h5py.File("out.h5") as file:
            return file[role][()]

    return run


def assert_close(actual, expected):
    assert not isinstance(actual, str), actual
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-12)


def write_png16(path, samples):
    def pack_chunk(name, content):
        checksum = zlib.crc32(name + content)
        return struct.pack(">I", len(content)) + name + content + struct.pack(">I", checksum)

    height, width, channel_count = samples.shape
    color_type = {1: 0, 2: 4, 3: 2, 4: 6}[channel_count]
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    Path(path).write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + pack_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, color_type, 0, 0, 0))
        + pack_chunk(b"IDAT", zlib.compress(rows))
        + pack_chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("has_alpha", [False, True])
@pytest.mark.parametrize("is_color", [False, True])
def test_png_keeps_16_bits(run_import, is_color, has_alpha):
    channels = [COLORS if is_color else LEVELS] + [np.full_like(LEVELS, 9)] * has_alpha
    write_png16("a.png", np.dstack(channels))
    assert_close(run_import("x", "a.png"), [LUMA if is_color else LEVELS / 65535])


@pytest.mark.parametrize("max_level", [100, 4095, 65535])
def test_ppm_is_divided_by_its_max_level(run_import, max_level):
    colors = COLORS % (max_level + 1.0)
    content = colors.astype("u1" if max_level < 256 else ">u2").tobytes()
    Path("a.ppm").write_bytes(f"P6\n# comment\n4 2\n{max_level}\n".encode() + content)
    assert_close(run_import("x", "a.ppm"), [colors @ [0.299, 0.587, 0.114] / max_level])


@pytest.mark.parametrize("bit_depth", [12, 16])
def test_jpeg2000_keeps_its_bit_depth(run_import, bit_depth):
    colors = COLORS >> (16 - bit_depth)
    Path("a.jp2").write_bytes(imagecodecs.jpeg2k_encode(colors, bitspersample=bit_depth))
    assert_close(run_import("x", "a.jp2"), [colors @ [0.299, 0.587, 0.114] / (2**bit_depth - 1)])


@pytest.mark.parametrize(
    ("samples", "options", "expected"),
    [
        (LEVELS, {"photometric": "miniswhite"}, 1 - LEVELS / 65535),
        (LEVELS > 50, {"photometric": "miniswhite"}, LEVELS <= 50),
        (LEVELS / 65535, {"photometric": "miniswhite"}, 1 - LEVELS / 65535),
        (LEVELS >> 4, {"bitspersample": 12}, (LEVELS >> 4) / 4095),
        (LEVELS, {"byteorder": ">"}, LEVELS / 65535),
        (LEVELS, {"compression": "lzw", "predictor": True}, LEVELS / 65535),
        (LEVELS, {"compression": "zstd", "tile": (16, 16), "bigtiff": True}, LEVELS / 65535),
        (MATRIX / 7, {}, MATRIX / 7),
        (MATRIX / 7, {"compression": "zlib", "predictor": True}, MATRIX / 7),
        (MATRIX.astype("f2"), {}, MATRIX),
        (MATRIX * (1 + 2j), {}, MATRIX * (1 + 2j)),
        ((2 * MATRIX).astype("i2"), {}, 2 * MATRIX / 32767),
        ((1e6 * MATRIX).astype("i4"), {}, 1e6 * MATRIX),
        (COLORS, {"photometric": "rgb"}, LUMA),
        (np.moveaxis(COLORS, -1, 0), {"photometric": "rgb", "planarconfig": "separate"}, LUMA),
        (np.dstack([65535 - COLORS, 0 * LEVELS]), {"photometric": "separated"}, LUMA),
        (np.dstack([LEVELS, LEVELS]), {"extrasamples": ["unassalpha"]}, LEVELS / 65535),
        (
            np.arange(8, dtype="u1").reshape(2, 4),
            {"colormap": np.pad(COLORS.reshape(8, 3).T, ((0, 0), (0, 248)))},
            LUMA,
        ),
    ],
)
def test_tiff_samples_are_interpreted_by_their_tags(run_import, samples, options, expected):
    tifffile.imwrite("a.tif", samples, **options)
    assert_close(run_import("x", "a.tif"), [expected])


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_8_bit_modes_agree_with_pillow(run_import, name, mode):
    image = Image.fromarray((COLORS % 256).astype("u1")).convert(mode)
    image.save(name, compression="group4" if mode == "1" else "tiff_lzw")
    expected = np.asarray(image.convert("RGB")) @ [0.299, 0.587, 0.114] / 255
    assert_close(run_import("x", name), [expected])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_agrees_with_pillow(run_import, orientation):
    image = Image.fromarray(LEVELS)
    image.getexif()[0x0112] = orientation
    image.save("a.png", exif=image.getexif())
    tifffile.imwrite("a.tif", LEVELS, extratags=[(0x0112, "H", 1, orientation)])
    expected = np.asarray(ImageOps.exif_transpose(image)) / 65535
    assert_close(run_import("x", "a.png", "a.tif"), [expected, expected])


def test_tiff_stacks_are_read_whole_or_refused(run_import):
    stack = np.stack([LEVELS >> shift for shift in range(5)])
    for options in ({}, {"imagej": True, "truncate": True}, {"volumetric": True}):
        tifffile.imwrite("a.tif", stack, photometric="minisblack", **options)
        assert_close(run_import("x", "a.tif"), stack / 65535)
    with tifffile.TiffWriter("a.tif") as writer:
        writer.write(LEVELS[:1, :2], subfiletype=1)
        for page in stack:
            writer.write(page)
    assert_close(run_import("x", "a.tif"), stack / 65535)
    content = Path("a.tif").read_bytes()
    for size in range(len(content) // 2, len(content), 37):
        Path("cut.tif").write_bytes(content[:size])
        assert "cannot import cut.tif" in run_import("x", "cut.tif")
    tifffile.imwrite("a.tif", LEVELS.T, append=True)
    assert "page 6 is 4 × 2, and page 1 is 2 × 4" in run_import("x", "a.tif")


def test_unsupported_tiff_names_the_cause(run_import):
    tifffile.imwrite("a.tif", COLORS, photometric="cielab")
    assert "color space CIELAB" in run_import("x", "a.tif")
    tifffile.imwrite("a.tif", COLORS, photometric="minisblack", planarconfig="contig")
    assert "3 bands" in run_import("x", "a.tif")


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("white", [True, np.uint8(255), np.uint16(65535), 1.0])
def test_white_is_sampled_in_a_tiff_mask(run_import, photometric, white):
    tifffile.imwrite("a.tif", (LEVELS > 50) * white, photometric=photometric)
    assert_close(run_import("mask", "a.tif"), (LEVELS > 50) == (photometric == "minisblack"))


@pytest.mark.parametrize("channel_count", [1, 2])
@pytest.mark.parametrize("byte_count", [1, 2, 3, 4])
def test_wav_pcm_is_scaled_to_full_scale(run_import, byte_count, channel_count):
    full_scale = 2 ** (8 * byte_count - 1)
    samples = [0, 1, -1, -full_scale, full_scale - 1, 5]
    with wave.open("a.wav", "wb") as file:
        file.setparams((channel_count, byte_count, 8000, 0, "NONE", ""))
        for sample in samples:
            stored = sample + 128 if byte_count == 1 else sample
            file.writeframes(stored.to_bytes(byte_count, "little", signed=byte_count > 1))
    expected = np.reshape(samples, (-1, channel_count)).T.squeeze() / full_scale
    assert_close(run_import("y", "a.wav"), expected)


def test_wav_of_floats_metadata_and_damage(run_import):
    scipy.io.wavfile.write("a.wav", 8000, MATRIX.T.astype("f4"))
    content = Path("a.wav").read_bytes()
    chunks = content[8:] + b"cue " + struct.pack("<II", 4, 0)
    Path("a.wav").write_bytes(b"RIFF" + struct.pack("<I", len(chunks)) + chunks)
    assert_close(run_import("x", "a.wav"), MATRIX)
    Path("a.wav").write_bytes(content[:-8])
    assert "truncated" in run_import("x", "a.wav")
    Path("a.wav").write_bytes(content[:20] + struct.pack("<H", 7) + content[22:])
    assert "MULAW" in run_import("x", "a.wav")


@pytest.mark.parametrize("names", [("r", "i"), ("real", "imag"), ("Re", "Im")])
@pytest.mark.parametrize("order", [1, -1])
def test_hdf5_complex_members_are_found_by_name(run_import, names, order):
    values = np.empty(MATRIX.shape, [(name, "f4") for name in names[::order]])
    values[names[0]], values[names[1]] = MATRIX, MATRIX[::-1]
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("scan/data", data=values, compression="gzip")
        file["note"], file["gain"], file["scan/parent"] = "text", 2.0, file["/"]
    assert_close(run_import("A", "a.h5"), MATRIX + 1j * MATRIX[::-1])


def test_hdf5_selection_and_refusals(run_import):
    with h5py.File("a.hdf5", "w") as file:
        file["scan/data"] = MATRIX
        file["table"] = np.zeros(3, [("time", "f8"), ("value", "f8")])
        file.create_dataset(
            "packed", (4,), "f8", compression=32001, allow_unknown_filter=True
        ).id.write_direct_chunk((0,), b"data")
    assert "packed, scan/data, table; choose one" in run_import("x", "a.hdf5")
    assert_close(run_import("x", "a.hdf5", "--variable", "/scan/data"), MATRIX)
    assert "compound of (time, value)" in run_import("x", "a.hdf5", "--variable", "table")
    assert "filter 32001" in run_import("x", "a.hdf5", "--variable", "packed")
    phaseline.save_arrays("arrays.h5", A=sparse.csr_array(MATRIX))
    assert_close(run_import("x", "arrays.h5"), MATRIX)
    content = Path("arrays.h5").read_bytes()
    Path("damaged.h5").write_bytes(content.replace(struct.pack("d", 1.5), bytes(8)))
    assert "checksum" in run_import("x", "damaged.h5")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("matrix coordinate real general\n2 2 1\n1 2 +3.5e+00", [[0, 3.5], [0, 0]]),
        ("matrix coordinate real general\n2 2 1\n% end\n+1 2 3.5D+01", [[0, 35], [0, 0]]),
        ("matrix array complex general\n2 1\n1.d0 +.5d-1\n+2 -1", [1 + 0.05j, 2 - 1j]),
        ("vector coordinate real general\n%\n3 1\n2 3.5", [0, 3.5, 0]),
        ("vector coordinate pattern general\n3 2\n1\n3\n", [1, 0, 1]),
        ("vector array integer general\n3\n1\n+2\n3\n", [1, 2, 3]),
    ],
)
def test_matrix_market_forms(run_import, text, expected):
    Path("a.mtx").write_text("%%MatrixMarket " + text)
    assert_close(run_import("x", "a.mtx"), expected)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_matrix_market(run_import, suffix, module):
    scipy.io.mmwrite("a.mtx", sparse.coo_array(MATRIX))
    content = module.compress(Path("a.mtx").read_bytes())
    Path(f"a.mtx.{suffix}").write_bytes(content)
    assert_close(run_import("x", f"a.mtx.{suffix}"), MATRIX)
    with tarfile.open(f"a.tar.{suffix}", f"w:{suffix}") as archive:
        archive.add("a.mtx", "problem/problem.mtx")
    assert_close(run_import("x", f"a.tar.{suffix}"), MATRIX)
    Path(f"a.mtx.{suffix}").write_bytes(content[:-9])
    assert "truncated" in run_import("x", f"a.mtx.{suffix}")
    Path("a.mtx").write_bytes(content)
    assert "a compressed file must end in" in run_import("x", "a.mtx")


@pytest.mark.parametrize(
    ("role", "sides", "source_count", "expected_shape"),
    [
        ("mask", "1 8 1 1", 1, (1, 8)),
        ("mask", "8", 1, (8, 1)),
        ("mask", "1 2 4", 1, (1, 2, 4)),
        ("kspace", "1 2 4", 1, (2, 4)),
        ("kspace", "1 2 4", 3, (3, 1, 2, 4)),
        ("kspace", "1 2 2 2", 1, (1, 2, 2, 2)),
        ("kspace", "2 2 1 2", 1, (2, 2, 2)),
    ],
)
def test_bart_keeps_the_axes_that_align_a_mask(
    run_import, role, sides, source_count, expected_shape
):
    Path("a.hdr").write_text(f"# Dimensions\n{sides}\n")
    np.ones(8, "c8").tofile("a.cfl")
    assert run_import(role, *["a.cfl"] * source_count).shape == expected_shape


@pytest.mark.parametrize("roles", [("mask", "kspace"), ("kspace", "mask")])
def test_a_planar_bart_mask_is_refused_for_a_volume(run_import, roles):
    for role, sides, size in [("mask", "1 4 1", 4), ("kspace", "1 4 4", 16)]:
        Path(f"{role}.hdr").write_text(f"# Dimensions\n{sides}\n")
        np.ones(size, "c8").tofile(f"{role}.cfl")
    first, second = roles
    assert run_import(first, f"{first}.cfl").all()
    assert "bart repmat 2 4" in run_import(second, f"{second}.cfl")


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
@pytest.mark.parametrize("header", ['"V1" "V2" "V3"\n', ""])
@pytest.mark.parametrize("row_count", [2, 20])
def test_row_names_of_r_are_not_data(run_import, delimiter, header, row_count):
    table = np.resize(MATRIX, (row_count, 3))
    rows = (f'"{5 + 3 * index}" {" ".join(map(str, row))}\n' for index, row in enumerate(table))
    text = (header + "".join(rows)).replace(" ", delimiter)
    Path("a.txt").write_text(text)
    assert_close(run_import("x", "a.txt"), table)
    if header:
        Path("a.txt").write_text(text.replace('"', ""))
        assert "pass --label-columns 1" in run_import("x", "a.txt")
        assert_close(run_import("x", "a.txt", "--label-columns", "1"), table)


def test_zero_weights_are_kept(run_import):
    np.save("a.npy", [0, 2.5, 0])
    assert_close(run_import("weights", "a.npy"), [0, 2.5, 0])
