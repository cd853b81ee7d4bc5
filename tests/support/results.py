"""Reads Phaseline's files with h5py alone, as docs/result-format.md describes them."""

import contextlib
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np

from phaseline.checksum import update_checksum


def _column(dataset):
    if categories := h5py.check_enum_dtype(dataset.dtype):
        names = {code: name for name, code in categories.items()}
        return np.array([names[code] for code in dataset[:].tolist()], dtype=str)
    return dataset.asstr()[:] if h5py.check_string_dtype(dataset.dtype) else dataset[:]


def _table(group):
    return {name: _column(dataset) for name, dataset in group.items()}


def _images(file):
    """The pixels of each (row, name)."""
    if "arrays/images" not in file:
        return {}
    table, pixels = _table(file["arrays/images"]), file["arrays/pixels"][:]
    rows = zip(*(table[name] for name in ("row", "name", "first", "count")), strict=True)
    return {(row, name): pixels[first : first + count] for row, name, first, count in rows}


def _settings(text):
    pairs = (line.split(" = ", 1) for line in text.splitlines())
    return {key: value.strip('"') for key, value in pairs}


class Result:
    """A result or a checkpoint, in memory. Each table is a dict of columns."""

    def __init__(self, path):
        self.path = Path(path)
        with h5py.File(path, locking=False) as file:
            self.attrs = dict(file.attrs)
            self.points = _table(file["points"])
            self.trials = _table(file["trials"])
            self.theory = {name: _table(group) for name, group in file.get("theory", {}).items()}
            kept = _table(file["messages"]) if "messages" in file else {"row": [], "text": []}
            self.messages = dict(zip(kept["row"], kept["text"], strict=True))
            self.images = _images(file)
            self.traces = _table(file.get("arrays/error_trace", {}))

    def __len__(self):
        return len(self.trials["trial"])

    def by_point(self, column):
        """A column of /trials with one row for each point, if all have equally many trials."""
        return self.trials[column].reshape(len(self.points["settings"]), -1)

    def by_trial(self, column):
        """A point's column, repeated for each of its trials."""
        return self.points[column][self.trials["point"]]

    def setting(self, key):
        """Each point's value of a key as text, swept or not; empty where it does not apply."""
        return np.array([_settings(text).get(key, "") for text in self.points["settings"]])

    def timings(self):
        """The seconds of each (settings, trial). They change if a trial is run again."""
        keys = zip(self.by_trial("settings"), self.trials["trial"].tolist(), strict=True)
        return dict(zip(keys, self.trials["seconds"].tolist(), strict=True))


def read_replay(path):
    """The datasets and attributes of a replay, with `settings` as a dict of text."""
    with h5py.File(path) as file:
        replay = SimpleNamespace(**file.attrs, **_table(file))
    replay.settings = _settings(replay.settings)
    return replay


def read_solution(path):
    """What `phaseline solve` wrote: the attributes, `estimate`, and the table `solves`."""
    with h5py.File(path) as file:
        tables = {"estimate": file["estimate"][:], "solves": _table(file["solves"])}
        return SimpleNamespace(**file.attrs, **tables)


@contextlib.contextmanager
def edit_file(path):
    """Opens a stored file for writing, and updates its checksum afterward."""
    with h5py.File(path, "r+") as file:
        yield file
    update_checksum(path)


def checkpoint_folder(output):
    return Path(f"{output}.checkpoints")


def checkpoints(output):
    with contextlib.suppress(FileNotFoundError):
        return sorted(checkpoint_folder(output).glob("*.h5"))
    return []


def stored_timings(output):
    """The timings of every trial on disk, merged or not. No job may be running."""
    timings = {}
    for path in [output, *checkpoints(output)]:
        if path.exists():
            timings |= Result(path).timings()
    return timings


def assert_same_numbers(actual, expected):
    """Every table agrees bit for bit, apart from timings."""

    def columns(result):
        tables = {"points": result.points, "trials": result.trials, **result.theory}
        return {
            f"{table}/{name}": values
            for table, members in tables.items()
            for name, values in members.items()
            if "seconds" not in name
        }

    ours, theirs = columns(actual), columns(expected)
    assert ours.keys() == theirs.keys()
    for name, values in ours.items():
        np.testing.assert_array_equal(values, theirs[name], err_msg=name, strict=True)
    assert actual.attrs["complete"] == expected.attrs["complete"]


def assert_kept(earlier, later):
    """Every trial in the `earlier` timings is still there, and has not been run again."""
    lost = sum(later.get(trial) != seconds for trial, seconds in earlier.items())
    assert lost == 0, f"{lost} of {len(earlier)} stored trials were lost or recomputed"


def assert_close_trials(actual, expected, *columns, rtol=1e-9, atol=1e-12):
    """The statuses are equal, and these columns of /trials agree to rounding."""
    np.testing.assert_array_equal(actual.trials["status"], expected.trials["status"])
    for name in columns:
        np.testing.assert_allclose(
            actual.trials[name], expected.trials[name], rtol, atol, err_msg=name
        )
