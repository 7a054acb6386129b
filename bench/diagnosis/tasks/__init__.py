"""What is learnt. Each task draws its data and weights from torch's generator."""

from collections.abc import Callable

from plan import Plan
from tasks import classifiers, regressors, text, vae
from tasks.task import Task

TASKS: dict[str, Callable[[Plan], Task]] = {
    "digits": classifiers.digits,
    "convolution": classifiers.convolution,
    "clusters": classifiers.clusters,
    "binary": classifiers.binary,
    "bandit": classifiers.bandit,
    "regression": regressors.regression,
    "density": regressors.density,
    "language": text.language,
    "gpt2": text.gpt2,
    "bert": text.bert,
    "vae": vae.vae,
}
