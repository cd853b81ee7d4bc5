"""The images and models that jobscripts/local.sh leaves in results/."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
IMAGES = REPOSITORY / "results" / "images" / "fashion.h5"
HELD_OUT = {"experiment": "recovery", "signal__name": "dataset", "signal__path": IMAGES}


def model_path(name):
    path = REPOSITORY / "results" / f"{name}_model.h5"
    if not (path.exists() and IMAGES.exists()):
        raise SystemExit(f"this benchmark needs {path} and {IMAGES}; run jobscripts/local.sh")
    return path
