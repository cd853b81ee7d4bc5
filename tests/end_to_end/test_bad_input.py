"""Bad input gives one message that says where and what, with status 2, and writes nothing."""

import pytest
from support.studies import RECOVERY, TRANSITION, assert_refused

IN_WAVELETS = "--problem.wavelet=haar --operator.name=dct --signal.name=ellipses --problem.k="
# The line of RECOVERY to replace, its new text, and what the message must hold.
MISTAKES = {
    "misspelt key": (3, "trails = 10", ["trails", "did you mean trials"]),
    "out of range": (7, "delta = -0.5", ["problem.delta", "> 0"]),
    "k above N": (8, "k = 41", ["problem.k", "exceeds N = 40"]),
    "matrix too large": (6, "N = 2e9", ["problem.N", "needs", "iB"]),
    "misspelt choice": (1, "experiment = recovry", ["did you mean recovery"]),
    "fraction": (6, "N = 40.5", ["problem.N", "whole number"]),
    "not a number": (6, "N = forty", ["problem.N", "forty"]),
    "not finite": (7, "delta = 1/0", ["problem.delta"]),
    "no measurements": (7, "delta = 0.001", ["problem.m"]),
    "decimal comma": (7, "delta = 0,5", ["problem.delta", "'0.5'"]),
    "thousands comma": (6, "N = 16,384", ["problem.N", "'16384'"]),
    "semicolon list": (6, "N = 40; 50", ["';'"]),
    "space list": (6, "N = 40 50", ["problem.N", "comma"]),
    "open bracket": (8, "k = linspace(1, 5", ["problem.k", "expected"]),
    "circular": (8, "k = k + 1", ["problem.k", "itself"]),
    "no value": (8, "k =", ["problem.k", "no value"]),
    "no equals sign": (8, "k 8", ["key = value"]),
    "repeated key": (8, "m = 10", ["problem.m", "line 7"]),
    "both of a pair": (8, "delta = 0.5", ["problem.delta", "problem.m"]),
    "list of seeds": (2, "seed = 1, 2", ["seed", "one value"]),
    "key of another component": (4, "operator.dof = 3", ["operator.dof", "student_t"]),
    "axis too long": (8, "rho = linspace(0, 1, 1e9)", ["problem.rho", "points"]),
}


@pytest.mark.parametrize(
    ("mistake", "ranks"),
    [(name, 1) for name in MISTAKES] + [(name, 3) for name in list(MISTAKES)[:4]],
)
def test_mistake_in_the_file(cli, tmp_path, output, mistake, ranks):
    number, text, phrases = MISTAKES[mistake]
    lines = RECOVERY.splitlines()
    lines[number - 1] = text
    if mistake == "matrix too large":
        lines[number] = "m = 1e6"
    path = tmp_path / "study.ini"
    path.write_text("\n".join(lines))
    done = cli.run(path, output=output, ranks=ranks, check=False)
    assert_refused(done, f"{path}:{number}:", *phrases)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("overrides", "phrases"),
    [
        ("--operator.corelation=0.5", ["command line", "did you mean operator.correlation"]),
        ("--operator.correlation=1", ["operator.correlation", "(-1, 1)"]),
        ("--trials=0", ["trials", "[1, "]),
        ("--trials", ["--trials", "no value"]),
        ("--problem.k=", ["k or rho"]),
        ("--problem.m=", ["m or delta"]),
        ("--experiment=transition", ["problem.k", "remove"]),
        ("--operator.name=identity", ["identity", "m = N"]),
        ("--operator.name=haar --problem.m=41", ["haar", "m <= N"]),
        ("--solver.nonnegative=true", ["solver.nonnegative", "signal.nonnegative"]),
        ("--problem.N=4000 --problem.m=2000 --memory_per_rank=0.01", ["needs", "MiB"]),
        (f"--problem.shape=40000x53000 {IN_WAVELETS}", ["padding", "2^31"]),
        ("--trials=1e10 --memory_per_rank=1", ["trials", "GiB"]),
        ("--problem.N=linspace(100,5099,5000) --problem.m=linspace(1,5000,5000)", ["25000000"]),
    ],
)
def test_mistake_on_the_command_line(cli, tmp_path, output, overrides, phrases):
    assert_refused(cli.run(RECOVERY, *overrides.split(), output=output, check=False), *phrases)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "phrase"),
    [(None, "No such file"), (b"", "experiment"), (RECOVERY.encode("utf-16"), "UTF-8")],
    ids=["missing", "empty", "utf-16"],
)
def test_unusable_input_file(cli, tmp_path, content, phrase):
    path = tmp_path / "study.ini"
    if content is not None:
        path.write_bytes(content)
    assert_refused(cli.run(path, ranks=2, check=False), path, phrase)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("", "command"),
        ("rnu study.ini", "did you mean run"),
        ("run", "INPUT"),
        ("list gausian", "did you mean gaussian"),
        ("status absent.h5", "absent.h5"),
        ("replay absent.h5", "--row"),
    ],
)
def test_mistaken_command(cli, words, phrase):
    assert_refused(cli(*words.split(), check=False), phrase)


def test_replay_of_a_row_that_does_not_exist(cli, tmp_path, output):
    cli.run(TRANSITION, output=output)
    done = cli("replay", output, "--row=10", f"--output={tmp_path / 'replay.h5'}", check=False)
    assert_refused(done, "10 rows")
