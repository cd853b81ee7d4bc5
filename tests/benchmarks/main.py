"""Prints our time, the peer's and their ratio, on the same instances, as a Markdown table."""

import argparse
import tempfile
from pathlib import Path

import cluster
import commands
import dense
import dictionaries
import entry_points
import flows
import forecasts
import generative
import huge
import imaging
import learning
import reports
import scale
import solvers
import sweeps

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        commands.commands,
        commands.every_solver,
        commands.ready_studies,
        forecasts.forecasts,
        dense.thresholds,
        dense.solves,
        dense.entries,
        solvers.lasso,
        solvers.omp,
        solvers.bpdn,
        solvers.niht_sweep,
        solvers.external_overhead,
        dictionaries.csdl_coding,
        dictionaries.csdl_against_sporco,
        dictionaries.csdl_against_alphacsc,
        dictionaries.csdl_growth,
        learning.training,
        learning.nets,
        learning.widths,
        imaging.wavelet_fista,
        imaging.firenet,
        imaging.attack_step,
        imaging.large_images,
        generative.latent_gradient,
        generative.latent_recovery,
        generative.vae_images,
        generative.large_generator,
        flows.flow_training,
        flows.flow_map,
        sweeps.two_ranks,
        sweeps.ten_million,
        cluster.simulated_cluster,
        reports.large_report,
        entry_points.entry_points,
        huge.against_spgl1,
        huge.iterations,
        huge.shared_trial,
        scale.growth,
        scale.implicit_gaussian,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default all")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark named {', '.join(sorted(unknown))}")
    print("| Work | Phaseline | Peer | Ratio | Notes |\n|---|---|---|---|---|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            BENCHMARKS[name](Path(folder))


if __name__ == "__main__":
    main()
