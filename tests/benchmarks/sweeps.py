"""How whole runs scale, start-up and result file included."""

import statistics

from harness import Study, duration, record, report


def two_ranks(folder):
    for size, trials in ((110, 100_000), (1300, 200)):
        keys = {"experiment": "transition", "problem__N": size, "problem__delta": 0.5}
        pairs = [
            [Study(folder, ranks, trials=trials, **keys) for ranks in (1, 2)] for _ in range(3)
        ]
        one, two = (
            statistics.median(study.wall_seconds for study in side)
            for side in zip(*pairs, strict=True)
        )
        each = duration(pairs[0][0].trials["seconds"].mean())
        busy = statistics.median(s.trials["seconds"].sum() / (2 * s.wall_seconds) for _, s in pairs)
        report(
            f"{trials:,} trials of {each} on two ranks",
            two,
            "one rank",
            one,
            f"ranks in trials {busy:.1%} of the time",
        )


def ten_million(folder):
    sizes = {"problem__N": 10, "problem__m": "3,4", "problem__k": "1,2,3,4,5"}
    study = Study(folder, 2, experiment="recovery", trials=10**6, **sizes)
    note = f"at most {max(study.peak_bytes) / 2**20:.0f} MiB a rank"
    record("Ten million trials on two ranks, with the merge", study.wall_seconds, note)
