"""Reads what a figure shows."""

import itertools

import numpy as np
from matplotlib.collections import QuadMesh

import phaseline


def draw(path, kind=None):
    return phaseline.plot(phaseline.load(path), kind)


def line(axes, label):
    return next(line for line in axes.lines if line.get_label().startswith(label))


def marked(axes, name):
    """The lines whose legend entry is a shared grey one."""
    return [line for line in axes.lines if (line.get_gid() or "").startswith(name)]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def notes(figure):
    return " ".join(" ".join(text.get_text().split()) for text in figure.texts)


def shade_at(axes, delta, rho):
    for mesh in (item for item in axes.collections if isinstance(item, QuadMesh)):
        corners = mesh.get_coordinates()
        if corners[0, 0, 0] < delta < corners[0, 1, 0]:
            return mesh.get_array().ravel()[np.searchsorted(corners[:, 0, 1], rho) - 1]
    raise AssertionError(f"no cell at {delta}")


def assert_no_text_collides(figure):
    figure.draw_without_rendering()
    boxes = [item.get_tightbbox() for item in (*figure.axes, *figure.legends, *figure.texts)]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.padded(1).contains(*p) for box in boxes for p in box.get_points())
