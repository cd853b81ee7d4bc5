"""Serves a Python function to Phaseline as an `external` solver.

This file needs only NumPy, and SciPy for matrix-free operators, so it can be copied into any
environment. The protocol is described in docs/external-protocol.md.
"""

from __future__ import annotations

import dis
import inspect
import json
import math
import os
import socket
import struct
import sys
import threading
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    _Frame = tuple[bytes, bytes | NDArray[Any]]

_Function = TypeVar("_Function", bound="Callable[..., Any]")

_PROTOCOL = 1
_HEADER = struct.Struct("<8sQ")
_DTYPES = {False: np.dtype("<f8"), True: np.dtype("<c16")}  # By whether the data is complex.
_KEYS = {name: name for name in ("k", "epsilon", "nonnegative", "parameter")} | {"lam": "lambda"}
_FACTS = ("m", "N", "shape", "complex_x", "complex_y", "differentiate")
_TRACEBACK_FRAMES = 5
_LONGEST_REQUEST = 1 << 16
_REQUEST_TYPES = {
    "m": int, "N": int, "shape": list, "parameters": dict,
    "complex_x": bool, "complex_y": bool, "matrix": bool, "differentiate": bool,
}  # fmt: skip

_decorated: list[Callable[..., Any]] = []


class Answer(NamedTuple):
    """An estimate, with what the solver knows of how it got there.

    `pullback(g)` takes an array shaped as x, and returns the gradient of Re<g, x(y)> with respect
    to y; for complex y, d/dRe + i d/dIm. It is called at most once, and may use A.
    """

    x: ArrayLike
    iterations: int = 0
    converged: bool = True
    pullback: Callable[[NDArray[Any]], ArrayLike] | None = None


def solver(function: _Function) -> _Function:
    """Marks `function(A, y, ...)` as the script's solver, and returns it unchanged.

    If Phaseline started the script, the function is served once the script has run to its end.
    Arguments named k, lam, epsilon, nonnegative, parameter, m, N, shape, complex_x, complex_y or
    differentiate are filled in.
    """
    _decorated.append(function)
    # Processes that the solver starts may import the script again, and must not serve.
    descriptor = os.environ.pop("PHASELINE_FD", None)
    if descriptor is not None:
        channel = _Channel(int(descriptor))
        _source_reporter.connect(channel)
        _after_script(lambda: _serve(channel, _chosen_function()))
    return function


def _after_script(action: Callable[[], None]) -> None:
    """Runs `action` as the main script returns, unless it fails.

    `atexit` is too late: by then Python refuses to start threads and pools.
    """
    script: FrameType | None = inspect.currentframe()
    while script and (script.f_globals.get("__name__"), script.f_code.co_name) != (
        "__main__",
        "<module>",
    ):
        script = script.f_back
    if script is None:
        raise RuntimeError("apply phaseline.solver in the script's main thread")
    debugger = sys.gettrace()

    def watch(frame: FrameType, event: str, _: object) -> Any:  # noqa: ANN401 - Returns itself.
        if event == "return":
            sys.settrace(debugger)
            # A frame that an exception unwinds reports a return too.
            if dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN"):
                sys.call_tracing(action, ())
            else:
                print("the script stopped before its end, where serving starts", file=sys.stderr)
        return watch

    script.f_trace = watch
    sys.settrace(lambda *_: None)  # Without a global hook, Python ignores the frame's own.


def _chosen_function() -> Callable[..., Any]:
    # A script may import another solver in order to wrap it.
    own = [f for f in _decorated if getattr(f, "__module__", None) == "__main__"]
    candidates = own or _decorated
    if len(candidates) > 1:
        names = ", ".join(getattr(f, "__name__", repr(f)) for f in candidates)
        raise SystemExit(f"phaseline.solver marks several functions ({names}); keep one")
    return candidates[0]


class _ChannelClosed(BaseException):
    """Phaseline has gone. It is no Exception, so that a solver's handlers let it pass."""


class _UsageError(Exception):
    """A mistake that its message explains without a traceback."""


class _Channel:
    """Frames over the inherited socket."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.setblocking(True)
        self._header = memoryview(bytearray(_HEADER.size))
        self._header_is_read = False
        self._send_lock = threading.Lock()  # Any thread can import a module, and so send a frame.
        # A worker that held the socket open would hide this process's crash from Phaseline.
        self._socket.set_inheritable(False)
        os.register_at_fork(after_in_child=self._socket.close)

    def send(self, *frames: _Frame) -> None:
        parts: list[bytes | memoryview] = []
        for tag, content in frames:
            payload = content if isinstance(content, bytes) else content.view(np.uint8).data
            parts += [_HEADER.pack(tag, len(payload)), payload]
        try:
            with self._send_lock:
                sent = self._socket.sendmsg(parts)
                for part in parts:
                    if sent < len(part):
                        self._socket.sendall(part[sent:])
                    sent = max(sent - len(part), 0)
        except ConnectionError:
            raise _ChannelClosed from None

    def receive_json(self, tag: bytes) -> object:
        length = self._length_of_next(tag)
        if length > _LONGEST_REQUEST:
            raise SystemExit(f"Phaseline sent {length} bytes of {tag!r}, too many for JSON")
        payload = bytearray(length)
        received = 0
        # A NUL is of the next header, so the length is wrong, and the rest may never come.
        while received < length and 0 not in payload[:received]:
            received += self._receive(memoryview(payload)[received:], within_frame=True)
        try:
            return json.loads(payload.decode())
        except ValueError as error:
            raise SystemExit(f"Phaseline sent a frame {tag!r} that is not JSON: {error}") from None

    def receive_array(self, tag: bytes, size: int, is_complex: bool) -> NDArray[Any]:
        length, expected = self._length_of_next(tag), size * _DTYPES[is_complex].itemsize
        if length != expected:
            raise SystemExit(f"Phaseline sent {length} bytes of {tag!r}, not {expected}")
        array = np.empty(size, _DTYPES[is_complex])
        self._fill(array.view(np.uint8).data)
        return array

    def next_tag(self) -> bytes:
        """Waits for a frame, and leaves it to be received."""
        if not self._header_is_read:
            self._fill(self._header[self._receive(self._header, within_frame=False) :])
            self._header_is_read = True
        return bytes(_HEADER.unpack(self._header)[0]).rstrip(b"\0")

    def _length_of_next(self, expected: bytes) -> int:
        tag = self.next_tag()
        self._header_is_read = False
        if tag != expected:
            raise SystemExit(f"Phaseline sent the frame {tag!r} in place of {expected!r}")
        return int(_HEADER.unpack(self._header)[1])

    def _fill(self, space: memoryview) -> None:
        while space:
            space = space[self._receive(space, socket.MSG_WAITALL, within_frame=True) :]

    def _receive(self, space: memoryview, flags: int = 0, *, within_frame: bool) -> int:
        try:
            count = self._socket.recv_into(space, 0, flags)
        except ConnectionError:
            count = 0
        if count == 0 and within_frame:
            raise SystemExit("Phaseline closed the socket in the middle of a frame")
        if count == 0:
            raise _ChannelClosed
        return count


class _SourceReporter:
    """Sends a `source` frame for each file of code, with its checksum when it was loaded."""

    def __init__(self) -> None:
        self._channel: _Channel | None = None
        self._unsent_frames: list[_Frame] = []
        self._paths_by_name: dict[str, Path] = {}
        self._written_paths: set[str] = set()
        self._process = os.getpid()

    def start(self) -> None:
        """Reports the modules that are loaded already, and all that are loaded later."""
        self._directory = Path.cwd()
        for module in list(sys.modules.values()):
            # Plain getattr would execute a module that is loaded on first use.
            filename = inspect.getattr_static(module, "__file__", None)
            if isinstance(filename, str):
                self._report_file(filename)
        sys.addaudithook(self._handle_audit_event)

    def connect(self, channel: _Channel) -> None:
        self._channel = channel
        self._send_frames()

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and getattr(arguments[0], "co_name", None) == "<module>":
            self._report_file(arguments[0].co_filename)
        elif event == "import" and arguments[1]:  # Only an extension module has a filename here.
            self._report_file(arguments[1])
        elif event == "ctypes.dlopen" and arguments[0]:
            self._report_file(os.fsdecode(arguments[0]))
        elif event == "open" and arguments[2] & os.O_CREAT and not isinstance(arguments[0], int):
            self._written_paths.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    def _report_file(self, filename: str) -> None:
        if os.getpid() != self._process:
            return
        try:
            path = Path(os.path.abspath(filename))  # noqa: PTH100 - Resolving links is slow.
            name = self._get_module_name(path)
            if not self._is_solver_code(path, name):
                return
            checksum = zlib.crc32(path.read_bytes())
        except (OSError, ValueError):  # Not a file, such as "<string>".
            return
        if self._paths_by_name.setdefault(name, path) != path:
            name = os.path.relpath(path, self._directory)
        payload = f"{name}\0{path}\0{checksum:08x}\0".encode(errors="backslashreplace")
        self._unsent_frames.append((b"source", payload))
        self._send_frames()

    def _send_frames(self) -> None:
        # After the channel has closed, exit handlers can still import modules.
        with suppress(_ChannelClosed, IndexError):
            while self._channel is not None:
                self._channel.send(self._unsent_frames.pop())

    def _get_module_name(self, path: Path) -> str:
        """Returns the dotted name of a Python file on `sys.path`, and else its relative path."""
        roots = {os.path.abspath(entry) for entry in sys.path}  # noqa: PTH100
        root = next((parent for parent in path.parents if str(parent) in roots), None)
        if root is None or path.suffix != ".py":
            return os.path.relpath(path, self._directory)
        return ".".join(path.with_suffix("").parts[len(root.parts) :]).removesuffix(".__init__")

    def _is_solver_code(self, path: Path, name: str) -> bool:
        """Excludes the standard library, this package, and files that this process generated."""
        if str(path) in self._written_paths or name.partition(".")[0] == "phaseline":
            return False
        if {"site-packages", "dist-packages"}.intersection(path.parts):
            # Binaries and the start-up hooks of installers differ between equivalent environments.
            return path.suffix == ".py" and not name.startswith("_")
        own_code = Path(__file__).parent if __package__ else Path(__file__)
        return not (path.is_relative_to(own_code) or path.is_relative_to(Path(os.__file__).parent))


_source_reporter = _SourceReporter()
if "PHASELINE_FD" in os.environ and "PHASELINE_SOURCES" in os.environ:
    _source_reporter.start()


class _RemoteOperator:
    """One trial's operator, which Phaseline applies on request."""

    def __init__(self, channel: _Channel, request: dict[str, Any]) -> None:
        self._channel = channel
        self._domain = request["N"], request["complex_x"]
        self._range = request["m"], request["complex_y"]
        self._process = os.getpid()
        self._turn = threading.Lock()
        self._in_service = False

    def as_linear_operator(self) -> object:
        from scipy.sparse.linalg import LinearOperator  # noqa: PLC0415 - SciPy is optional.

        return LinearOperator(
            (self._range[0], self._domain[0]),
            matvec=lambda x: self._product(b"apply", x, self._domain[1], self._range),
            rmatvec=lambda v: self._product(b"adjoint", v, self._range[1], self._domain),
            dtype=_DTYPES[self._range[1]],
        )

    @contextmanager
    def in_service(self) -> Iterator[None]:
        """Phaseline answers requests for products only while it waits for a result."""
        self._in_service = True
        try:
            yield
        finally:
            with self._turn:
                self._in_service = False

    def _product(
        self, tag: bytes, vector: NDArray[Any], takes_complex: bool, target: tuple[int, bool]
    ) -> NDArray[Any]:
        if np.iscomplexobj(vector) and not takes_complex:
            product = self._product(tag, vector.real, False, target)
            if vector.imag.any():
                product = product + 1j * self._product(tag, vector.imag, False, target)
            return product
        if os.getpid() != self._process:
            raise _UsageError("a matrix-free A cannot be used in another process; use threads")
        entries = np.ascontiguousarray(vector, _DTYPES[takes_complex]).reshape(-1)
        with self._turn:
            if not self._in_service:
                raise _UsageError("this matrix-free A belongs to a trial that has ended")
            self._channel.send((tag, entries))
            return self._channel.receive_array(b"product", *target)


class _Caller:
    """Passes a function what its signature asks for."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        every = inspect.signature(function).parameters.values()
        named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        leading = [p.name for p in named if p.kind != p.KEYWORD_ONLY][:2]
        self._data_by_name = {"A", "y"} <= {p.name for p in named if p.kind != p.POSITIONAL_ONLY}
        data = ["A", "y"] if self._data_by_name else leading
        self._wanted = [p.name for p in named if p.name not in data]
        self._required = [p.name for p in named if p.name not in data and p.default is p.empty]
        if any(p.kind == p.VAR_KEYWORD for p in every):
            self._wanted += _KEYS

    def __call__(self, A: object, y: object, request: dict[str, Any]) -> object:
        parameters = request["parameters"]
        offered = {name: parameters[key] for name, key in _KEYS.items() if key in parameters}
        offered.update((name, request[name]) for name in _FACTS)
        for name in self._required:
            if name in _KEYS and name not in offered:
                raise _UsageError(f"the solver needs its argument {name}: set solver.{_KEYS[name]}")
            if name not in offered:
                raise _UsageError(
                    f"there is no key solver.{name} for the solver's argument {name}: give it a "
                    f"default, or use one of {', '.join([*_KEYS, *_FACTS])}"
                )
        arguments = {name: offered[name] for name in self._wanted if name in offered}
        if self._data_by_name:
            return self._function(A=A, y=y, **arguments)
        return self._function(A, y, **arguments)


def _serve(channel: _Channel, function: Callable[..., Any]) -> None:
    caller = _Caller(function)
    try:
        _flush_output()
        channel.send((b"ready", b""))
        while True:
            _serve_trial(channel, caller)
    except _ChannelClosed:
        return


def _checked_request(request: object) -> dict[str, Any]:
    if not isinstance(request, dict) or "protocol" not in request:
        raise SystemExit("Phaseline sent a request that names no protocol")
    if request["protocol"] != _PROTOCOL:
        raise SystemExit(
            f"Phaseline speaks protocol {request['protocol']}, and {__file__} speaks {_PROTOCOL}"
        )
    fields = {"shape": [request.get("N")], "differentiate": False, **request}
    for name, kind in _REQUEST_TYPES.items():
        if type(fields.get(name)) is not kind:
            raise SystemExit(f"Phaseline sent a request whose {name} is {fields.get(name)!r}")
    return fields | {"shape": tuple(fields["shape"])}


def _serve_trial(channel: _Channel, caller: _Caller) -> None:
    request = _checked_request(channel.receive_json(b"solve"))
    m, N = request["m"], request["N"]
    y = channel.receive_array(b"y", m, request["complex_y"])
    matrix = None
    if request["matrix"]:
        matrix = channel.receive_array(b"A", m * N, request["complex_y"]).reshape(N, m).T
    remote = _RemoteOperator(channel, request)
    pullback = None
    try:
        with remote.in_service():
            A = remote.as_linear_operator() if matrix is None else matrix
            frames, pullback = _answer_frames(caller(A, y, request), request)
    except Exception as error:  # noqa: BLE001 - Any failure costs only this trial.
        frames = [_error_frame(error)]
    _flush_output()
    channel.send(*frames)
    if pullback is not None and channel.next_tag() == b"pullback":
        _serve_pullback(channel, remote, pullback, request)


def _serve_pullback(
    channel: _Channel,
    remote: _RemoteOperator,
    pullback: Callable[[NDArray[Any]], object],
    request: dict[str, Any],
) -> None:
    g = channel.receive_array(b"pullback", request["N"], request["complex_x"])
    try:
        with remote.in_service():
            gradient = _checked(pullback(g), _GRADIENT, (request["m"],), request["complex_y"])
        frame: _Frame = b"gradient", gradient.reshape(-1)
    except Exception as error:  # noqa: BLE001 - Any failure costs only this trial.
        frame = _error_frame(error)
    _flush_output()
    channel.send(frame)


def _answer_frames(
    answer: object, request: dict[str, Any]
) -> tuple[list[_Frame], Callable[[NDArray[Any]], object] | None]:
    """What ends the solve, and the pullback of a flat cotangent if those frames offer one."""
    returned = answer.x if isinstance(answer, Answer) else answer
    x = _checked(returned, _ESTIMATE, request["shape"], request["complex_x"])
    estimate = b"estimate", x.reshape(-1)
    if not isinstance(answer, Answer):
        return [estimate], None
    if answer.iterations < 0:
        raise _UsageError(f"the solver reported {answer.iterations} iterations")
    info = b"info", struct.pack("<qq", int(answer.iterations), bool(answer.converged))
    pullback = answer.pullback
    if pullback is None or not request["differentiate"]:
        return [info, estimate], None
    return [info, (b"canpull", b""), estimate], lambda g: pullback(g.reshape(x.shape))


class _Wording(NamedTuple):
    """How messages speak of an array that the user's code returns."""

    source: str
    noun: str
    symbol: str
    subject: str
    instead_of_tuple: str


_ESTIMATE = _Wording("solver", "estimate", "x", "a real signal", "x alone, or a phaseline.Answer")
_GRADIENT = _Wording("pullback", "gradient", "y", "real measurements", "the gradient alone")


def _checked(
    returned: object, words: _Wording, shape: tuple[int, ...], is_complex: bool
) -> NDArray[Any]:
    """The array in the shape in which it was returned, with the entries of the protocol."""
    start = f"the {words.source} returned"
    if returned is None:
        raise _UsageError(f"{start} None; it must return its {words.noun}")
    if isinstance(returned, tuple) and not all(map(np.isscalar, returned)):
        raise _UsageError(f"{start} a tuple; return {words.instead_of_tuple}")
    array = np.asarray(returned)
    if array.dtype.kind not in "biufc":
        raise _UsageError(f"{start} a {type(returned).__name__}, not a numeric array")
    size = math.prod(shape)
    if array.shape not in (shape, (size,), (size, 1), (1, size)):
        flat = f" or ({size},)" if len(shape) > 1 else ""
        raise _UsageError(
            f"{start} shape {array.shape}, but {words.symbol} has shape {shape}{flat}"
        )
    if array.dtype.kind == "c" and not is_complex:
        if array.imag.any():
            raise _UsageError(
                f"{start} a complex {words.noun} of {words.subject}, with imaginary parts up to "
                f"{np.abs(array.imag).max():.3g}; return its real part if they are to be dropped"
            )
        array = array.real
    return np.ascontiguousarray(array, _DTYPES[is_complex])


def _error_frame(error: Exception) -> _Frame:
    return b"error", _explanation(error).encode(errors="backslashreplace")


def _explanation(error: Exception) -> str:
    if isinstance(error, _UsageError):
        return str(error)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    lines = traceback.format_list(frames[-_TRACEBACK_FRAMES:])
    return "".join(lines + traceback.format_exception_only(type(error), error)).strip()


def _flush_output() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
