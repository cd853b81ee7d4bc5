"""Seeded damage to inputs, to an external solver's frames and to stored files."""

import os
import random
import re
import shutil
from collections import Counter

import pytest
from support.cli import REPOSITORY
from support.external import external
from support.results import Result, assert_same_numbers, edit_file
from support.studies import RECOVERY, assert_refused

# Multiplies the number of cases, for a longer search.
EFFORT = int(os.environ.get("PHASELINE_FUZZING", "1"))

FRAGMENTS = [
    *"=[]#;,.\"'()^*/+-x \t\n\r\0\xa0é",
    *["0", "-1", "1e308", "1e-320", "nan", "inf", "2^63", "9" * 30, "1e15", "N", "m", "k"],
    *["linspace(", "geomspace(1, 1e9, 50)", "min(", "log(", "[case.a]\n", "[solver.omp]\n"],
    *["65536x65536x65536", "0x0", "signal.", "{}", "%s", "\ufeff"],
]


def damaged(dice, texts):
    lines = re.sub(r"(?m)^#.*\n", "", dice.choice(texts)).splitlines(keepends=True)
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(lines))
        line, cut = lines[at], dice.randint(0, len(lines[at]))
        stranger = dice.choice(dice.choice(texts).splitlines(keepends=True))
        lines[at] = dice.choice(
            [
                "",
                line + stranger,
                line[:cut] + line[cut + dice.randint(1, 3) :],
                line[:cut] + dice.choice(FRAGMENTS) + line[cut:],
                line.partition("=")[0] + "= " + dice.choice(FRAGMENTS) + "\n",
                line.partition("=")[0] + "=" + stranger.partition("=")[2],
            ]
        )
    return "".join(lines)


def test_damaged_input_is_accepted_or_refused_by_name(workshop, tmp_path):
    texts = [path.read_text() for path in sorted((REPOSITORY / "inputs").glob("*.ini"))]
    texts = [text for text in texts if "../" not in text]
    dice = random.Random(EFFORT)
    paths = [tmp_path / f"{number}.ini" for number in range(1500 * EFFORT)]
    for path in paths:
        path.write_text(damaged(dice, texts), encoding="utf-8", newline="")
    outcomes = workshop.each("read", [[str(path)] for path in paths], timeout=120 * EFFORT)
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    assert min(verdicts["accepted"], verdicts["refused"]) > 100
    assert not [
        str(outcome)
        for outcome in outcomes
        if outcome.verdict == "failed"
        or (
            outcome.verdict == "refused"
            and not outcome.text.startswith((outcome.words[0], "default: "))
        )
    ]


# Answers even calls with zeros, and odd ones with garbled frames, after which it leaves.
GARBLER = """\
import os, random, socket, struct
channel = socket.socket(fileno=int(os.environ["PHASELINE_FD"]))
stream = channel.makefile("rb")
TAGS = b"ready apply adjoint info canpull estimate gradient solve 12345678".split()

def frame(tag, payload=b"", length=None):
    return struct.pack("<8sQ", tag, len(payload) if length is None else length) + payload

def garbage(dice):
    payload = dice.randbytes(dice.choice([0, 1, 8, 16, 160, 312, 321, 640]))
    length = dice.choice([None, None, None, 0, len(payload) + 1, 2**31, 2**63, 2**64 - 1])
    tag = dice.choice([*TAGS, dice.randbytes(8)])
    return frame(tag, payload, length)[: dice.choice([None, None, None, 5, 20])]

channel.sendall(frame(b"ready"))
while header := stream.read(16):
    tag, length = struct.unpack("<8sQ", header)
    stream.read(length)
    if tag.rstrip(b"\\0") != b"A":
        continue
    with open("calls.log", "a") as log:
        log.write(".")
        call = log.tell()
    if call % 2:
        dice = random.Random(call)
        channel.sendall(b"".join(garbage(dice) for _ in range(dice.randint(1, 3))))
        break
    channel.sendall(frame(b"estimate", bytes(320)))
"""


def test_garbled_frames_cost_their_own_trial_alone(cli, ini, output):
    count = 150 * EFFORT
    solver = external(ini(GARBLER, "garbler.py"))
    study = ini(RECOVERY)
    done = cli.run(study, *solver, f"--trials={count}", output=output, check=False, timeout=count)
    assert done.returncode == 1, done.stderr
    result = Result(output)
    status, error = result.trials["status"], result.trials["error"]
    assert len(status) == count
    assert set(status[1::2]) == {"ok"}
    assert set(error[1::2]) == {1}
    assert set(status[::2]) == {"crashed"}
    assert all(result.messages[row] for row in range(0, count, 2))


def cuts(path):
    whole = path.read_bytes()
    dice = random.Random(EFFORT)
    sizes = [0, len(whole) - 1, *(dice.randrange(len(whole)) for _ in range(3 * EFFORT))]
    return [whole[:size] for size in sizes]


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("own.h5", {"operator": "file"}),
        ("images.h5", {"signal": "dataset"}),
        ("flow.h5", {"signal": "flow"}),
        ("vae.h5", {"solver": "gauss_newton"}),
        ("dense.h5", {"solver": "network"}),
    ],
)
def test_truncated_or_foreign_file_is_refused_by_name(workshop, tmp_path, name, chosen):
    keys = workshop.study("recovery", **({"signal": "sparse"} | chosen))
    (key,) = (key for key, value in keys.items() if value == name)
    foreign = workshop.folder / ("own.h5" if key.endswith("model") else "vae.h5")
    paths = []
    for content in [*cuts(workshop.folder / name), foreign.read_bytes()]:
        paths.append(tmp_path / f"{len(paths)}.h5")
        paths[-1].write_bytes(content)
    sound, *outcomes = workshop.each("run", [keys, *(keys | {key: path} for path in paths)])
    assert sound.verdict not in ("refused", "failed")
    for path, outcome in zip(paths, outcomes, strict=True):
        assert outcome.verdict == "refused", str(outcome)
        assert path.name in outcome.text


def test_truncated_result_is_refused_and_left_alone(cli, study, output):
    whole = study(RECOVERY)
    for content in cuts(whole.path)[1:4]:
        output.write_bytes(content)
        assert_refused(cli.run(RECOVERY, output=output, check=False), output)
        assert_refused(cli("status", output, check=False), output)
        assert output.read_bytes() == content
    shutil.copy(whole.path, output)
    assert_same_numbers(study(RECOVERY, output=output), whole)


@pytest.mark.parametrize("wiring", [[1, 3, 1000, 14], [3, 2, 1, 1], [2, 5, 2, 2]])
def test_flow_with_damaged_wiring_is_refused(workshop, tmp_path, wiring):
    path = shutil.copy(workshop.folder / "flow.h5", tmp_path)
    with edit_file(path) as file:
        file["layers/1"].pop("wiring", None)
        file["layers/1/wiring"] = wiring
    keys = workshop.study("recovery", signal="flow") | {"signal.model": path}
    (outcome,) = workshop.each("run", [keys])
    assert outcome.verdict == "refused", str(outcome)
    assert "layer" in outcome.text
