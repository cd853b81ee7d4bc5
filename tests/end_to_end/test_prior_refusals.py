"""Links, priors and solvers that make no sense together."""

import pytest
from support.priors import DENOISING, GENERATIVE, LANDSCAPE
from support.studies import RECOVERY, assert_refused

MODULI = "--link.name=magnitude"


@pytest.mark.parametrize(
    ("text", "words", "phrase"),
    [
        (RECOVERY, "--solver.name=sparta", "magnitude"),
        (RECOVERY, f"{MODULI} --solver.name=basis_pursuit", "link"),
        (RECOVERY, "--solver.name=binary_iht", "link.name = sign"),
        (RECOVERY, f"{MODULI} --solver.name=sparse_phaselift --problem.N=300", "up to 256"),
        (RECOVERY, f"{MODULI} --solver.name=sparse_phaselift --signal.complex=true", "real"),
        (RECOVERY, "--solver.name=gauss_newton", "needs a model"),
        (RECOVERY, "--solver.name=wavelet_shrinkage", "problem.wavelet"),
        (RECOVERY, "--operator.name=blur", "m = 40"),
        (RECOVERY, "--operator.name=downsampling --operator.factor=3", "divide"),
        (GENERATIVE, "--link.name=clip --link.low=2", "below link.high"),
        (GENERATIVE, "--solver.name=latent_adam --solver.over=pixels", "needs a flow"),
        (GENERATIVE, "--solver.name=latent_adam --solver.noise=probit", "link sign"),
        (GENERATIVE, "--solver.name=latent_adam --solver.method=lbfgs --link.name=sign", "adam"),
        (GENERATIVE, "--solver.name=flow_map", "deviation"),
        (LANDSCAPE, "--problem.k=1", "two latents"),
        (LANDSCAPE, "--link.name=sign", "linear and magnitude"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_senseless_settings_are_refused(cli, output, text, words, phrase):
    assert_refused(cli.run(text, *words.split(), output=output, check=False), phrase)


@pytest.mark.parametrize(
    ("model", "word", "phrase"),
    [
        ("flow", "--solver.name=gauss_newton", "needs a generator"),
        ("flow", "--solver.name=wiener", "affine"),
        ("affine", "--solver.noise=flow", "needs a model"),
        ("affine", "--problem.N=100", "64"),
    ],
)
def test_an_unfit_model_is_refused(cli, priors, output, model, word, phrase):
    done = cli.run(DENOISING, *priors.solving_with(model), word, output=output, check=False)
    assert_refused(done, phrase)
