"""Wavelet FISTA, FIRENET and the attack on one core, and the largest images on two ranks."""

import statistics

import numpy as np
from harness import Study, command, duration, record, report, timed
from imaging_peers import bart_fista, numpy_firenet, sigpy_fista
from peers import relative_error
from skimage.data import shepp_logan_phantom
from skimage.transform import resize

import phaseline

REPEATS = 3


def scan(side, share):
    """A complex phantom, and a mask of variable density with the zero frequency first."""
    x = resize(shepp_logan_phantom(), (side, side), order=0).astype(complex)
    frequencies = np.fft.fftfreq(side, 1 / side)
    squares = 1 + frequencies[:, None] ** 2 + frequencies**2
    priorities = squares * np.random.default_rng(1).random(x.shape)
    return x, priorities <= np.quantile(priorities, share)


def our_solve(folder, mask, kspace, **keys):
    """The solver's median seconds, and its image."""
    path, output = folder / "scan.h5", folder / "solution.h5"
    phaseline.save_arrays(path, mask=mask, kspace=[kspace] * REPEATS, overwrite=True)
    (folder / "empty.ini").touch()
    keys |= {"operator__name": "fourier", "operator__mask": path, "data__kspace": path}
    words = [f"--{key.replace('__', '.')}={value}" for key, value in keys.items()]
    command("solve", folder / "empty.ini", "--overwrite", f"--output={output}", *words)
    solution = phaseline.load(output)
    return solution.solves["solver_seconds"].median(), solution.estimate()


def wavelet_fista(folder):
    weight, iterations = 3e-3, 100
    for side in (512, 256):
        x, mask = scan(side, 0.25)
        mask = np.fft.fftshift(mask)
        kspace = mask * np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(x), norm="ortho"))
        ours, estimate = our_solve(
            folder,
            mask,
            kspace,
            problem__wavelet="db2",
            solver__name="fista",
            solver__lambda=weight,
            solver__max_iterations=iterations,
            solver__tolerance=1e-300,
            solver__backtracking="false",  # The peers take the step 1/|A|^2 too.
        )
        peers = {
            "bart pics": bart_fista(folder, kspace, weight, iterations),
            "SigPy": sigpy_fista(kspace, mask, weight, iterations),
        }
        best, other = sorted(peers, key=lambda name: peers[name][0])
        errors = [f"{name} {relative_error(image, x):.4f}" for name, (_, image) in peers.items()]
        report(
            f"{iterations} FISTA iterations, db2, {side}²",
            ours,
            best,
            peers[best][0],
            f"{other}: {duration(peers[other][0])}; error {relative_error(estimate, x):.4f}, "
            f"{', '.join(errors)}; both peers in single precision",
        )


def firenet(folder):
    for side in (1024, 256):
        x, mask = scan(side, 0.15)
        kspace = mask * np.fft.fft2(x, norm="ortho")
        ours, estimate = our_solve(
            folder,
            mask,
            kspace,
            operator__layout="plain",
            problem__wavelet="haar",
            solver__name="firenet",
            solver__restarts=16,
        )
        theirs, image = timed(numpy_firenet, kspace[mask], mask, 2.5e-4, 16, 5)
        note = f"the images differ by {relative_error(estimate, image):.0e}"
        work = f"FIRENET, 80 inner iterations, {side}²"
        report(work, ours, "NumPy, SciPy and PyWavelets", theirs, note)


def attack_step(folder):
    import torch_attack  # noqa: PLC0415 (slow to import, and only this benchmark needs it)

    for side, steps in ((256, 10), (512, 3)):
        x, mask = scan(side, 0.15)
        path = folder / "scan.h5"
        phaseline.save_arrays(path, mask=mask, x=x[None], overwrite=True)
        problem = {
            "trials": REPEATS,
            "problem__wavelet": "haar",
            "signal__name": "file",
            "signal__path": path,
            "operator__name": "fourier",
            "operator__mask": path,
            "operator__layout": "plain",
            "solver__name": "firenet",
        }
        # Noise too small to matter keeps the repeats from counting as one trial.
        noisy = {"noise__name": "gaussian", "noise__sigma": 1e-100}
        solves = Study(folder, experiment="recovery", **problem, **noisy)
        forward = np.median(solves.trials["solver_seconds"])
        study = Study(
            folder,
            experiment="stability",
            stability__method="momentum",
            stability__steps=f"0, {steps}",
            stability__norm=1000,  # which it never reaches
            stability__controls=1,
            **problem,
        )
        ours = np.ptp(np.median(study.trials["seconds"].reshape(2, -1), axis=1)) / steps
        start, end = (study.replay(row)["perturbation"].reshape(x.shape) for row in (0, REPEATS))
        ascent = torch_attack.ascent(torch_attack.Firenet(mask, 2.5e-4, 5, 5), x, start)
        seconds, perturbations = zip(*(timed(next, ascent) for _ in range(steps)), strict=True)
        report(
            f"One attack step on FIRENET, 25 inner iterations, {side}²",
            ours,
            "PyTorch autograd",
            statistics.median(seconds[1:]),
            f"{ours / forward:.2f} forward passes of {duration(forward)}; after {steps} steps the "
            f"perturbations differ by {relative_error(end, perturbations[-1]):.0e}",
        )


def large_images(folder):
    for shape in ("4096x4096", "256x256x256"):
        study = Study(
            folder,
            ranks=2,
            ranks_per_trial=2,
            experiment="recovery",
            trials=1,
            problem__shape=shape,
            problem__delta=0.15,
            problem__wavelet="db2",
            signal__name="shepp_logan",
            signal__complex="true",
            operator__name="fourier",
            operator__pattern="multilevel",
            solver__name="firenet",
            solver__restarts=3,
        )
        record(
            f"FIRENET, 15 inner iterations, complex {shape}, two ranks",
            study.trials["solver_seconds"][0],
            f"{study.trials['psnr'][0]:.1f} dB, {duration(study.wall_seconds)} in all, "
            f"{sum(study.peak_bytes) / 2**30:.2f} GiB",
        )
