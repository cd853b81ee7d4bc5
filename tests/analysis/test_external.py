import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import textwrap
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import phaseline

EXAMPLES = Path(__file__).parents[2] / "examples"
FIELDS = {"real": (False, False), "mixed": (False, True), "complex": (True, True)}


class Parent:
    """Phaseline's side of the protocol."""

    def __init__(self, arguments, folder):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(60)
        self.stream = self.socket.makefile("rb")
        self.log = folder / "child.log"
        environment = os.environ | {"PHASELINE_FD": str(theirs.fileno())}
        environment.pop("PYTHONUNBUFFERED", None)
        with theirs, self.log.open("wb") as log:
            self.child = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=folder,
                env=environment,
                pass_fds=[theirs.fileno()],
                stdout=log,
                stderr=log,
            )
        self.greeting = self.receive()[0]

    def send(self, tag, payload):
        self.socket.sendall(struct.pack("<8sQ", tag.encode(), len(payload)) + payload)

    def receive(self):
        header = self.stream.read(16)
        if not header:
            return None, b""
        tag, length = struct.unpack("<8sQ", header)
        return tag.rstrip(b"\0").decode(), self.stream.read(length)

    def ask(
        self,
        A,
        y,
        *,
        complex_x=False,
        matrix=True,
        protocol=1,
        shape=None,
        differentiate=False,
        **parameters,
    ):
        m, N = A.shape
        request = {"protocol": protocol, "m": m, "N": N, "matrix": matrix}
        request |= {"complex_x": complex_x, "complex_y": np.iscomplexobj(y)}
        request |= {"shape": shape or [N], "differentiate": differentiate}
        request["parameters"] = {"epsilon": 0.0, "nonnegative": False} | parameters
        self.send("solve", json.dumps(request).encode())
        if protocol == 1:
            self.send("y", y.tobytes())
            if matrix:
                self.send("A", A.tobytes("F"))

    def solve(self, A, y, *, complex_x=False, **request):
        """The estimate, or the text of the error."""
        assert self.greeting == "ready", self.log.read_text()
        self.ask(A, y, complex_x=complex_x, **request)
        self.info, self.can_pull = None, False
        self.trial = A, y, complex_x
        return self.result("estimate", complex if complex_x else float)

    def pull(self, g):
        """The gradient, or the text of the error."""
        assert self.can_pull
        self.send("pullback", g.tobytes())
        return self.result("gradient", self.trial[1].dtype)

    def result(self, ending, dtype):
        A, y, complex_x = self.trial
        x_type = complex if complex_x else float
        while True:
            match self.receive():
                case "apply", payload:
                    self.send("product", (A @ np.frombuffer(payload, x_type)).tobytes())
                case "adjoint", payload:
                    product = A.conj().T @ np.frombuffer(payload, y.dtype)
                    self.send("product", (product if complex_x else product.real).tobytes())
                case "info", payload:
                    self.info = struct.unpack("<qq", payload)
                case "canpull", b"" if ending == "estimate":
                    self.can_pull = True
                case tag, payload if tag == ending:
                    return np.frombuffer(payload, dtype)
                case "error", payload:
                    return payload.decode()
                case tag, _:
                    pytest.fail(f"the frame {tag}; {self.log.read_text()}")

    def close(self):
        self.stream.close()
        self.socket.close()
        try:
            return self.child.wait(30)
        finally:
            self.child.kill()


@pytest.fixture
def start(tmp_path):
    """Starts a script, given as a path or as the text that follows its imports."""
    parents = []

    def started(script, imports="import numpy as np\nimport phaseline\n", arguments=None):
        if isinstance(script, str):
            (tmp_path / "script.py").write_text(imports + textwrap.dedent(script))
            script = "script.py"
        parents.append(Parent(arguments or [script], tmp_path))
        return parents[-1]

    yield started
    for parent in parents:
        parent.close()


def instance(field="real", m=30, N=60, k=3):
    complex_x, complex_y = FIELDS[field]
    random = np.random.default_rng(1)

    def gaussian(shape, is_complex):
        return random.normal(size=shape) + (1j * random.normal(size=shape) if is_complex else 0)

    A = gaussian((m, N), complex_y) / np.sqrt(m)
    x = gaussian(N, complex_x) * (random.permutation(N) < k)
    return A, x, A @ x


A, X, Y = instance()
ADJOINT = "@phaseline.solver\ndef f(A, y):\n    return A.T @ y\n"


def test_without_phaseline_the_function_is_ordinary():
    def double(A, y):
        return A * y

    assert phaseline.solver(double) is double


@pytest.mark.parametrize("matrix", [True, False])
def test_products_are_right_in_every_field(start, matrix):
    parent = start("""
        @phaseline.solver
        def f(A, y, N, complex_x):
            x = A.T @ y.conj()
            x = x.conj() if complex_x else x.real
            assert np.allclose((A @ np.eye(N)) @ x, A @ x)
            assert np.allclose(A @ ((2 + 3j) * x), (2 + 3j) * (A @ x))
            if np.isrealobj(y):
                assert np.allclose(A.T @ (1j * y), 1j * x)
            assert (A @ np.arange(N)[::-1, None]).shape == (len(y), 1)
            return x
        """)
    for field, (complex_x, _) in FIELDS.items():
        A, _, y = instance(field)
        expected = A.conj().T @ y
        estimate = parent.solve(A, y, complex_x=complex_x, matrix=matrix)
        np.testing.assert_allclose(estimate, expected if complex_x else expected.real)
    assert parent.close() == 0


def test_frames_larger_than_the_socket_buffer(start):
    A, _, y = instance(m=2, N=300_000)
    np.testing.assert_allclose(start(ADJOINT).solve(A, y), A.T @ y)


def test_arguments_are_passed_by_name(start):
    parent = start("""
        @phaseline.solver
        def f(y, A, lam, *, k=-1, parameter=-2, own=-3, **others):
            assert others == {"epsilon": 0.0, "nonnegative": False}
            return np.resize([lam, k, parameter, own, y[0]], A.shape[1])
        """)
    assert list(parent.solve(A, Y, k=4, **{"lambda": 0.5})[:5]) == [0.5, 4, -2, -3, Y[0]]
    assert "set solver.lambda" in parent.solve(A, Y)


def test_an_unknown_required_argument_is_explained(start):
    parent = start("@phaseline.solver\ndef f(Phi, b, sparsity): ...")
    assert "no key solver.sparsity" in parent.solve(A, Y)


def test_a_bad_answer_costs_one_trial(start):
    answers = {
        "None": "returned None",
        "np.zeros(N + 1)": "shape (61,), but x has shape (60,)",
        "np.zeros((6, 10))": "shape (6, 10)",
        "np.ones(N) * 1j": "complex estimate of a real signal",
        "(np.ones(N), 3)": "a tuple",
        "{'x': 1}": "a dict",
        "phaseline.Answer(None)": "returned None",
        "phaseline.Answer(np.ones(N), -1)": "-1 iterations",
        "1 / 0": "ZeroDivisionError",
    }
    good = ["np.ones((N, 1))", "np.ones((1, N), int)", "[1] * N", "np.ones(2 * N, complex)[::2]"]
    parent = start(f"""
        @phaseline.solver
        def f(A, y, k, N):
            return eval({[*answers, *good]!r}[k])
        """)
    for k, message in enumerate(answers.values()):
        assert message in parent.solve(A, Y, k=k)
    for k in range(len(good)):
        assert list(parent.solve(A, Y, k=len(answers) + k)) == [1] * 60


def test_info_and_printing_precede_the_estimate(start):
    parent = start("""
        @phaseline.solver
        def f(A, y):
            print("working", end="")
            return phaseline.Answer(A[0], iterations=np.int32(7), converged=np.False_)
        """)
    assert list(parent.solve(A, Y)) == list(A[0])
    assert parent.info == (7, 0)
    assert parent.log.read_text() == "working"


def test_an_estimate_and_its_cotangent_may_have_the_signals_shape(start):
    parent = start("""
        @phaseline.solver
        def f(A, y, k, shape):
            assert shape == (6, 10)
            x = np.asfortranarray((A.T @ y).reshape([shape, -1, (-1, 1), shape[::-1]][k]))
            def pullback(g):
                assert g.shape == x.shape
                return A @ g.ravel()
            return phaseline.Answer(x, pullback=pullback)
        """)
    for k in range(3):
        estimate = parent.solve(A, Y, k=k, shape=[6, 10], differentiate=True, matrix=False)
        np.testing.assert_allclose(estimate, A.T @ Y)
        np.testing.assert_allclose(parent.pull(X), Y)
    assert "shape (10, 6), but x has shape (6, 10) or" in parent.solve(A, Y, k=3, shape=[6, 10])


def test_a_pullback_is_offered_if_wanted_and_may_be_dropped(start):
    parent = start("""
        kept = []
        @phaseline.solver
        def f(A, y, k, differentiate):
            kept.append(A)
            x = kept[-2 if k == 2 else -1].T @ y * (1 + differentiate)
            return phaseline.Answer(x, pullback=A.matvec if k else None)
        """)
    for k, wanted in [(0, True), (1, False), (1, True), (1, True)]:
        estimate = parent.solve(A, Y, k=k, differentiate=wanted, matrix=False)
        np.testing.assert_allclose(estimate, A.T @ Y * (1 + wanted))
        assert parent.can_pull == (k == 1 and wanted)
    assert "trial that has ended" in parent.solve(A, Y, k=2, matrix=False)
    parent.solve(A, Y, k=1, differentiate=True, matrix=False)
    assert parent.close() == 0
    assert parent.log.read_text() == ""


def test_a_bad_gradient_costs_one_trial(start):
    gradients = {
        "None": "pullback returned None",
        "g": "shape (60,), but y has shape (30,)",
        "1j * y": "complex gradient of real measurements",
        "(y,)": "a tuple; return the gradient alone",
        "1 / 0": "ZeroDivisionError",
    }
    parent = start(f"""
        @phaseline.solver
        def f(A, y, k):
            text = {[*gradients, "y"]!r}[k]
            return phaseline.Answer(A[0], pullback=lambda g: eval(text, dict(g=g, y=y)))
        """)
    for k, message in enumerate(gradients.values()):
        parent.solve(A, Y, k=k, differentiate=True)
        assert message in parent.pull(X)
    parent.solve(A, Y, k=len(gradients), differentiate=True)
    assert list(parent.pull(X)) == list(Y)


def assert_pullbacks_match_differences(parent, shape):
    random = np.random.default_rng(2)

    def like(v):
        return random.normal(size=v.view(float).size).view(v.dtype)

    for field, matrix in product(FIELDS, [True, False]):
        A, x, y = instance(field)
        g, direction, step = like(x), like(y), 1e-7
        solve = partial(parent.solve, A, complex_x=FIELDS[field][0], matrix=matrix, shape=shape)
        change = solve(y + step * direction) - solve(y - step * direction)
        solve(y, differentiate=True)
        slope = np.vdot(parent.pull(g), direction).real
        assert slope == pytest.approx(np.vdot(g, change).real / (2 * step), rel=1e-5)


def test_a_pullback_is_right_in_every_field(start):
    parent = start("""
        @phaseline.solver
        def f(A, y, complex_x):
            u = (A.T @ y.conj()).conj()
            u = u if complex_x else u.real
            return phaseline.Answer(u**2, pullback=lambda g: A @ (2 * u.conj() * g))
        """)
    assert_pullbacks_match_differences(parent, [60])


def test_the_torch_examples_pullback(start):
    pytest.importorskip("torch")
    parent = start(EXAMPLES / "torch_solver.py")
    for shape in ([60], [6, 10], [3, 4, 5]):
        assert_pullbacks_match_differences(parent, shape)


def test_the_torch_example_loads_its_weights(start, tmp_path):
    torch = pytest.importorskip("torch")
    state = {}
    for name, inputs, outputs in [(0, 1, 16), (2, 16, 16), (4, 16, 1)]:
        state[f"{name}.weight"] = torch.zeros(outputs, inputs, 3, 3)
        state[f"{name}.bias"] = torch.full([outputs], 0.5)
    torch.save(state, tmp_path / "cnn.pt")
    parent = start(None, arguments=[EXAMPLES / "torch_solver.py", "cnn.pt"])
    np.testing.assert_allclose(parent.solve(A, Y, shape=[6, 10]), A.T @ Y + 0.5)


def test_arrays_belong_to_the_function(start):
    parent = start("""
        kept = []
        @phaseline.solver
        def f(A, y):
            A *= 2
            y *= 2
            kept.append((A, y))
            return kept[0][0].T @ kept[0][1]
        """)
    parent.solve(A, Y)
    np.testing.assert_allclose(parent.solve(A + 1, Y + 1), 4 * A.T @ Y)


def test_an_operator_serves_threads_but_only_its_own_trial(start):
    parent = start("""
        from concurrent.futures import ThreadPoolExecutor
        kept = []
        @phaseline.solver
        def f(A, y):
            kept.append(A)
            with ThreadPoolExecutor(4) as pool:
                return np.array(list(pool.map(kept[0].matvec, np.eye(A.shape[1])))) @ y
        """)
    np.testing.assert_allclose(parent.solve(A, Y, matrix=False), A.T @ Y)
    assert "trial that has ended" in parent.solve(A, Y, matrix=False)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_later_definitions_and_process_pools_work(start, method):
    parent = start(f"""
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        @phaseline.solver
        def f(A, y):
            with ProcessPoolExecutor(1, multiprocessing.get_context("{method}")) as pool:
                return pool.submit(later, A, y).result()
        try:
            import absent
        except ImportError:
            def later(A, y):
                return A.T @ y
        """)
    np.testing.assert_allclose(parent.solve(A, Y), A.T @ Y)
    assert parent.close() == 0


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("try:\n    1 / 0\nfinally:\n    pass", "ZeroDivisionError"),
        ("raise SystemExit(0)", "stopped before its end"),
        (ADJOINT, "several functions (f, f)"),
    ],
)
def test_a_broken_script_is_never_ready(start, ending, message):
    parent = start(ADJOINT + ending)
    assert parent.greeting is None
    parent.close()
    assert message in parent.log.read_text()


def test_a_module_may_wrap_an_imported_solver(start, tmp_path):
    (tmp_path / "inner.py").write_text("import phaseline\n" + ADJOINT)
    wrapper = "import inner\nphaseline.solver(lambda A, y: -inner.f(A, y))"
    parent = start(wrapper, arguments=["-m", "script"])
    np.testing.assert_allclose(parent.solve(A, Y), -A.T @ Y)


def test_closing_during_a_product_ends_the_child_quietly(start):
    parent = start(ADJOINT)
    parent.ask(A, Y, matrix=False)
    assert parent.receive()[0] == "adjoint"
    assert parent.close() == 0
    assert parent.log.read_text() == ""


def test_another_protocol_is_refused(start):
    parent = start(ADJOINT)
    parent.ask(A, Y, protocol=2)
    assert parent.close() == 1
    assert "speaks protocol 2" in parent.log.read_text()


@pytest.mark.parametrize("copied", [False, True])
def test_only_numpy_is_imported(start, tmp_path, copied):
    if copied:
        shutil.copy(phaseline.external.__file__, tmp_path / "phaseline.py")
    parent = start("""
        import sys
        @phaseline.solver
        def f(A, y):
            assert not {"pandas", "matplotlib", "h5py", "scipy", "PIL"} & set(sys.modules)
            return A[0]
        """)
    assert list(parent.solve(A, Y)) == list(A[0])


def test_a_round_trip_takes_under_half_a_millisecond(start):
    parent = start("@phaseline.solver\ndef f(A, y, k):\n    return A[0]")
    A, _, y = instance(m=100, N=200)
    A = np.asfortranarray(A)
    seconds = []
    for _ in range(300):
        began = time.perf_counter()
        parent.solve(A, y, k=3)
        seconds.append(time.perf_counter() - began)
    print(f"median {np.median(seconds) * 1e3:.3f} ms")
    assert min(seconds) < 5e-4  # The least is what a busy machine leaves alone.


@pytest.mark.parametrize(
    ("name", "fields", "matrix"),
    [
        ("own", FIELDS, True),
        ("spgl1", FIELDS, True),
        ("spgl1", FIELDS, False),
        ("sklearn", ["real"], True),
    ],
)
def test_examples_recover(start, name, fields, matrix):
    parent = start(EXAMPLES / f"{name}_solver.py")
    for field in fields:
        for k in (3, 0):
            A, x, y = instance(field, k=k)
            estimate = parent.solve(A, y, complex_x=FIELDS[field][0], matrix=matrix, k=k)
            np.testing.assert_allclose(estimate, x, atol=1e-6)
            assert parent.info[1] == 1


def test_the_lasso_example_has_phaselines_lambda(start):
    x = start(EXAMPLES / "sklearn_solver.py").solve(A, Y, **{"lambda": 0.05})
    assert np.abs(A.T @ (Y - A @ x)).max() == pytest.approx(0.05)


def test_the_spgl1_example_uses_epsilon(start):
    x = start(EXAMPLES / "spgl1_solver.py").solve(A, Y, matrix=False, epsilon=0.1)
    assert np.linalg.norm(A @ x - Y) == pytest.approx(0.1, rel=1e-4)
