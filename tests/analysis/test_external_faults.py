"""The solver's side of the protocol, served in a thread so that hundreds of cases are quick."""

import json
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from phaseline import external

A = np.arange(6.0).reshape(2, 3)
Y = np.array([1.0, -2.0])
REQUEST = {"protocol": 1, "m": 2, "N": 3, "complex_x": False, "complex_y": False, "matrix": True}
REQUEST |= {"shape": [3], "differentiate": False, "parameters": {"epsilon": 0.0}}


def frame(tag, payload):
    return struct.pack("<8sQ", tag, len(payload)) + payload


def frames(**changes):
    request = json.dumps(REQUEST | changes).encode()
    return [frame(b"solve", request), frame(b"y", Y.tobytes()), frame(b"A", A.tobytes("F"))]


def served(content, *, then_close):
    """The message with which the solver exits, or else the bytes of its answer."""
    ours, theirs = socket.socketpair()
    channel = external._Channel(theirs.detach())

    def serve():
        with channel._socket:
            try:
                return external._serve(channel, lambda A, y: A.T @ y)
            except SystemExit as ending:
                return ending.code

    with ThreadPoolExecutor(1) as pool:
        with ours:
            ours.settimeout(20)  # Only a hang takes this long.
            ours.sendall(content)
            if then_close:
                ours.shutdown(socket.SHUT_WR)
            ending = pool.submit(serve)
            assert ours.recv(16) == frame(b"ready", b"")
            try:
                answer = ours.recv(1000)
            except ConnectionResetError:
                answer = b""
        return ending.result() or answer


def test_whole_frames_are_answered():
    assert served(b"".join(frames()), then_close=False) == frame(b"estimate", (A.T @ Y).tobytes())


def test_a_cut_within_any_frame_is_named():
    whole = b"".join(frames())
    between_frames = np.cumsum([0, *map(len, frames())])
    for cut in range(len(whole)):
        found = served(whole[:cut], then_close=True)
        assert found == b"" if cut in between_frames else "middle of a frame" in found


def test_a_garbled_header_is_refused_without_waiting():
    random = np.random.default_rng(1)
    for which in range(3):
        for place in list(range(16)) * 4:
            parts = list(map(bytearray, frames()))
            parts[which][place] ^= random.integers(1, 256)
            assert served(b"".join(parts), then_close=False).startswith("Phaseline sent")


def test_a_garbled_request_is_refused_or_answered():
    random = np.random.default_rng(2)
    for _ in range(400):
        parts = list(map(bytearray, frames()))
        parts[0][random.integers(16, len(parts[0]))] = random.choice(list(b'\0 "-.019:[]{}ax\xff'))
        found = served(b"".join(parts), then_close=False)
        assert found.startswith(
            "Phaseline s" if isinstance(found, str) else (b"estimate", b"error")
        )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"m": 10**15}, "16 bytes of b'y', not 8000000000000000"),
        ({"N": "3"}, "N is '3'"),
        ({"complex_y": None}, "complex_y is None"),
        ({"parameters": []}, "parameters is []"),
    ],
)
def test_a_wrong_field_is_named(changes, cause):
    assert cause in served(b"".join(frames(**changes)), then_close=False)
