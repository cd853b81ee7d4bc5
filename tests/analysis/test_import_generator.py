import json
import struct
import sys
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from safetensors.numpy import save_file
from scipy import special

FUNCTIONS = {
    "linear": lambda v: v,
    "relu": lambda v: v * (v > 0),
    "leaky_relu": lambda v: np.where(v > 0, v, v / 5),
    "tanh": np.tanh,
    "sigmoid": special.expit,
    "softmax": lambda v: special.softmax(v, axis=1),
    "softplus": lambda v: np.log1p(np.exp(v)),
}


def network(names=("0", "2", "10"), widths=(3, 8, 8, 6), activations=("relu", "relu", "sigmoid")):
    """Saves g.safetensors and pairs.npz, and returns what they hold."""
    random = np.random.default_rng(0)
    z = x = random.standard_normal((5, widths[0]), np.float32)
    state = {}
    for name, (inputs, outputs), activation in zip(
        names, pairwise(widths), activations, strict=True
    ):
        weight = state[f"{name}.weight"] = random.standard_normal((outputs, inputs), np.float32) / 2
        bias = state[f"{name}.bias"] = random.standard_normal(outputs, np.float32)
        x = FUNCTIONS[activation](x @ weight.T + bias)
    save_file(state, "g.safetensors")
    np.savez("pairs.npz", z=z, x=x)
    return state, z, x


def save_bfloat16(state, path):
    header, data = {}, b""
    for name, values in state.items():
        halves = ((values.view("<u4") + 0x8000) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(halves)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += halves
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def save_float16(state, path):
    save_file({name: values.astype(np.float16) for name, values in state.items()}, path)


@pytest.fixture
def run(analyze, tmp_path, monkeypatch):
    """The message of a refusal, which leaves the output alone; or None."""
    monkeypatch.chdir(tmp_path)

    def imported(*words, source="g.safetensors", hidden="relu", last="sigmoid", check="pairs.npz"):
        options = {"--hidden-activation": hidden, "--output-activation": last, "--check": check}
        given = [f"{option}={value}" for option, value in options.items() if value]
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        status, _, error = analyze(
            "import", source, "--as=generator", "--output=g.h5", *given, *words
        )
        if status == 0:
            return None
        assert (status, error.count("\n")) == (2, 1)
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        return error

    return imported


def test_the_model_files_layout(run, analyze):
    state, _, _ = network()
    assert run("--shape", "2x3") is None
    with h5py.File("g.h5") as file:
        labels = {"format": "phaseline model", "kind": "generator", "status": "complete"}
        assert dict(file.attrs) == labels | {"format_version": 1, "checksum_algorithm": "xxh3-sum"}
        for dtype in [file["activations"].dtype, *(file.attrs.get_id(n).dtype for n in labels)]:
            assert tuple(h5py.check_string_dtype(dtype)) == ("utf-8", None)
        assert list(file["activations"].asstr()) == ["relu", "relu", "sigmoid"]
        assert (file["shape"].dtype, list(file["shape"])) == (np.int64, [2, 3])
        for number, name in enumerate(["0", "2", "10"]):
            for part in ("weight", "bias"):
                stored = file[f"layers/{number}/{part}"][()]
                np.testing.assert_array_equal(stored, state[f"{name}.{part}"], strict=True)
    assert (
        "imported generator (3 latents, 8 relu, 8 relu, 6 sigmoid)" in analyze("summary", "g.h5")[2]
    )
    assert "pass --overwrite" in run()
    assert "overwrite the source" in run("--overwrite", "--output", "pairs.npz")
    assert run("--overwrite") is None


@pytest.mark.parametrize("name", FUNCTIONS)
def test_wrong_activations_are_refused_with_the_right_ones(run, name):
    network(activations=[name] * 3)
    wrong = "tanh" if name == "relu" else "relu"
    message = run(hidden=wrong, last=wrong)
    assert "differ from the saved x by" in message
    assert message.endswith(f"--hidden-activation {name} --output-activation {name}\n")
    assert run(hidden=name, last=name) is None


def test_an_activation_for_each_layer(run):
    network(activations=["relu", "tanh", "linear"])
    assert "--hidden-activation relu,tanh --output-activation linear" in run()
    assert "names 3, but the hidden layers are 2" in run(hidden="relu,tanh,tanh")
    assert run(hidden="relu,tanh", last="linear") is None


def test_a_small_difference_is_not_rounding(run):
    _, z, x = network()
    x[3, 2] += 1e-3
    np.savez("pairs.npz", z=z, x=x)
    message = run()
    assert "up to 0.001 in an entry" in message
    assert "no other choice" in message


@pytest.mark.parametrize("save", [save_float16, save_bfloat16])
def test_half_precision(run, save):
    state, _, _ = network()
    save(state, "g.safetensors")
    assert run() is None
    with h5py.File("g.h5") as file:
        np.testing.assert_allclose(file["layers/0/weight"], state["0.weight"], rtol=2**-8)


def test_half_precision_hides_no_wrong_activation(run):
    state = {"weight": np.eye(3, dtype=np.float32)}
    z = np.float32([[0.25, -0.125, 0.2]])
    save_bfloat16(state, "g.safetensors")
    np.savez("pairs.npz", z=z, x=np.tanh(z))
    assert "with --output-activation tanh" in run(hidden=None, last="linear")
    assert run(hidden=None, last="tanh") is None
    with h5py.File("g.h5") as file:
        assert list(file["layers/0/bias"]) == [0, 0, 0]
        assert "shape" not in file


def test_shapes_order_the_layers_only_if_they_are_decisive(run):
    network(names=["stem", "body", "head"])
    assert run() is None
    network(names=["stem", "body", "head"], widths=[3, 8, 5, 3])
    # Every rotation chains, and the names choose the one that starts at body, which z does not fit.
    assert "z is 5 × 3, but the layers need count × 8" in run()
    network(names=["a", "c", "b"], widths=[3, 8, 5, 3])
    assert "no single order" in run()


def test_a_prefix_selects_the_decoder(run):
    state, _, _ = network(names=["decoder.0", "decoder.2", "decoder.4"])
    save_file(state | {"encoder.weight": np.ones((2, 1, 3, 3))}, "g.safetensors")
    assert "not encoder.weight; if" in run()
    assert "no name starts with net." in run("--prefix", "net.")
    assert run("--prefix", "decoder.") is None


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"1.weight": np.ones(8), "1.running_mean": np.ones(8)}, "not 1.running_mean, 1.weight"),
        ({"1.bias": np.ones(8)}, "not 1.bias"),
        ({"2.weight": np.ones((8, 8), np.int8)}, "2.weight"),
        ({"0.weight": np.ones((3, 8))}, "0.bias is a vector of 8, but 0.weight is 3 × 8"),
        ({"2.bias": np.full(8, np.nan)}, "2.bias holds NaN"),
    ],
)
def test_other_tensors_are_refused_by_name(run, tensors, cause):
    save_file(network()[0] | tensors, "g.safetensors")
    assert cause in run()


def test_pairs_in_other_formats_and_shapes(run):
    _, z, x = network()
    scipy.io.savemat("pairs.mat", {"z": z, "x": x.reshape(5, 2, 3)})
    save_bfloat16({"z": z[0], "x": x[0]}, "pairs.safetensors")
    assert run(check="pairs.mat") is None
    assert run("--overwrite", check="pairs.safetensors") is None


def test_bad_pairs(run):
    _, z, x = network()
    for pairs, cause in [
        ({"z": z}, "no numeric array x"),
        ({"z": z.T, "x": x.T}, "z is 3 × 5, but the layers need count × 3"),
        ({"z": z, "x": x[1:]}, "5 latents in z, but 4 outputs"),
        ({"z": z[:0], "x": x[:0]}, "empty"),
        ({"z": 0 * z, "x": x}, "z is all zeros"),
        ({"z": z, "x": x * np.nan}, "in x, entry (1, 1)"),
        ({"z": z, "x": np.uint8(255 * x)}, "x must hold real floating-point"),
    ]:
        np.savez("pairs.npz", **pairs)
        assert cause in run()


def test_missing_options_and_unreadable_sources(run, monkeypatch):
    network()
    assert "needs --check" in run(check=None)
    assert "pass --hidden-activation" in run(hidden=None)
    assert "6 outputs, but --shape has 4" in run("--shape", "2x2")
    assert "--transpose does not go with" in run("--transpose")
    assert "must end in .pt" in run(source="pairs.npz")
    Path("g.safetensors").write_bytes(Path("g.safetensors").read_bytes()[:-1])
    assert "damaged" in run()
    Path("g.pt").touch()
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "needs PyTorch" in run(source="g.pt")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_pytorchs_files(run, dtype):
    torch = pytest.importorskip("torch")
    nn, dtype = torch.nn, getattr(torch, dtype)
    torch.manual_seed(0)
    layers = [nn.Linear(20, 500), nn.LeakyReLU(0.2), nn.Linear(500, 784, bias=False), nn.Sigmoid()]
    model, z = nn.Sequential(*layers).to(dtype), torch.randn(16, 20, dtype=dtype)
    np.savez("pairs.npz", z=z.float().numpy(), x=model(z).float().numpy(force=True))
    state = model.state_dict()
    for content, words in [
        (state, []),
        ({"epoch": 3, "loss": torch.ones(1), "state_dict": state}, []),
        ({"G": state, "D": state}, ["--prefix", "G."]),
    ]:
        torch.save(content, "g.pt")
        assert run("--overwrite", *words, source="g.pt", hidden="leaky_relu") is None
    assert "--hidden-activation leaky_relu" in run("--prefix", "G.", source="g.pt")
    torch.save(model, "g.pt")
    assert "save model.state_dict()" in run(source="g.pt")
