"""Every mixture of registered components runs at a tiny size, or is refused before the run."""

import itertools
import math
import os
import random
import re

import pytest
from support.registry import DEFAULTS, SECTIONS

# The share of the full product to try. Every pair of components is tried in any case.
SHARE = float(os.environ.get("PHASELINE_COMBINATIONS", "0.003"))
# Each member of the sample takes one of these.
VARIANTS = [
    {},
    {"signal.complex": "true"},
    {"problem.wavelet": "db2"},
    {},
    {"signal.nonnegative": "true"},
]


def mixtures(registry, experiment, share):
    """Each pair of components beside the defaults, then a seeded sample of all mixtures."""
    sections = SECTIONS[experiment]
    usual = {part: DEFAULTS.get(part, next(iter(registry[part]))) for part in sections}
    for first, second in itertools.combinations(sections, 2):
        for one, other in itertools.product(registry[first], registry[second]):
            yield usual | {first: one, second: other}, {}
    dice = random.Random(1)
    for names in itertools.product(*(registry[part] for part in sections)):
        if dice.random() < share:
            yield dict(zip(sections, names, strict=True)), dice.choice(VARIANTS)


def assert_sound(outcomes):
    """No failure, no number that is none, and no refusal that fails to say where."""

    def is_sound(outcome):
        if outcome.verdict == "refused":
            return re.match(r"(command line|default|\S+\.ini)\b.*: \S", outcome.text)
        if outcome.verdict == "ok":
            return math.isfinite(float(outcome.text))
        return outcome.verdict != "failed"

    faults = [str(outcome) for outcome in outcomes if not is_sound(outcome)]
    assert not faults, f"{len(faults)} faults:\n" + "\n".join(faults[:20])


def test_every_experiment_is_covered(workshop):
    assert set(SECTIONS) == set(workshop.registry["experiment"])


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("experiment", SECTIONS)
def test_mixture_runs_or_is_refused(workshop, experiment, ranks):
    chosen = list(mixtures(workshop.registry, experiment, SHARE))
    studies = [workshop.study(experiment, **names) | variant for names, variant in chosen]
    outcomes = workshop.each("run", studies, ranks, timeout=600 + len(studies) / 10)
    assert_sound(outcomes)

    ran = {
        part
        for (names, _), outcome in zip(chosen, outcomes, strict=True)
        if outcome.verdict != "refused"
        for part in names.items()
    }
    assert ran
    if ranks == 1:
        sections = {"recovery": DEFAULTS, "geometry": ["geometry"]}.get(experiment, [])
        assert not {(part, name) for part in sections for name in workshop.registry[part]} - ran


def extremes(workshop, end):
    """A study for each numeric key of each component, with that key at one end of its range."""
    seen = set()
    for experiment, sections in SECTIONS.items():
        every = [names for names, _ in mixtures(workshop.registry, experiment, 0)]
        outcomes = workshop.each("read", [workshop.study(experiment, **names) for names in every])
        working = [n for n, o in zip(every, outcomes, strict=True) if o.verdict == "accepted"]
        components = [(experiment, workshop.registry["experiment"][experiment], working[0])]
        for part in [part for part in sections if part not in seen]:
            seen.add(part)
            for name, keys in workshop.registry[part].items():
                if names := next((names for names in working if names[part] == name), None):
                    components.append((part, keys, names))
        for section, keys, names in components:
            for key, takes in keys.items():
                if bounds := re.search(r"number in (.)(\S+), (\S+)(.)", takes):
                    bracket, value = bounds.group(*[(1, 2), (4, 3)][end])
                    if bracket in "[]":
                        yield workshop.study(experiment, **names) | {f"{section}.{key}": value}


def test_least_value_of_each_key_runs_or_is_refused(workshop):
    outcomes = workshop.each("run", list(extremes(workshop, 0)))
    assert sum(outcome.verdict != "refused" for outcome in outcomes) > 100
    assert_sound(outcomes)


def test_greatest_value_of_each_key_is_judged_at_once(workshop):
    outcomes = workshop.each("read", list(extremes(workshop, 1)), timeout=60)
    assert sum(outcome.verdict == "refused" for outcome in outcomes) > 20
    assert_sound(outcomes)
