"""A model file, as `phaseline train` writes it."""

import h5py

from phaseline import hdf5
from phaseline.errors import AnalysisError
from phaseline.settings import parse_settings
from phaseline.stored import Stored


class Model(Stored):
    """The record of a training run. Its weights are left to h5py.

    Attributes:
        attributes: The root attributes.
        settings: The keys of the training, as one row.
        kind: regressor, generator or flow.
        loss: The name of what `history` measures.
        status: complete, stopped or diverged.
        history: The `training_loss` and `validation_loss` at some values of `step`.
    """

    FORMAT = "phaseline model"

    def _read(self, file: h5py.File) -> None:
        if "history" not in file and self.attributes.get("kind") == "generator":
            raise AnalysisError(
                f"{self.path} is an imported generator ({_layers(file)}), with no training to "
                "analyse; read its weights with h5py"
            )
        self.settings = parse_settings([self.attributes["settings"]])
        if "train.steps" not in self.settings:
            raise ValueError("its settings lack train.steps")
        self.kind = str(self.attributes.get("kind", "regressor"))
        self.loss = str(self.attributes.get("loss", "distance"))
        self.status = str(self.attributes["status"])
        self.step = int(self.attributes["step"])
        self.history = hdf5.read_table(
            file["history"], ["step", "training_loss", "validation_loss"]
        )

    def __repr__(self) -> str:
        return f"<Model {self.path}: {self.kind}, {self.step} steps, {self.status}>"


def _layers(file: h5py.File) -> str:
    words = [f"{file['layers/0/weight'].shape[1]} latents"]
    for number, activation in enumerate(file["activations"].asstr()):
        words.append(f"{len(file[f'layers/{number}/bias'])} {activation}")
    return ", ".join(words)
