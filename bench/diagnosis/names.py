"""The tag names that people choose."""

_CLASSIFIER = [
    {"loss": "loss"},
    {"loss": "loss", "accuracy": "acc"},
    {"loss": "loss", "accuracy": "accuracy"},
    {"loss": "ce", "accuracy": "top1"},
    {"loss": "nll", "error": "error"},
    {"accuracy": "accuracy"},
    {"percent": "acc"},
]
_LANGUAGE = [
    {"loss": "loss"},
    {"loss": "loss", "perplexity": "ppl"},
    {"perplexity": "ppl"},
    {"perplexity": "perplexity"},
    {"loss": "lm_loss", "accuracy": "token_accuracy"},
]

NAMES: dict[str, list[dict[str, str]]] = {
    "digits": _CLASSIFIER,
    "convolution": _CLASSIFIER,
    "clusters": _CLASSIFIER,
    "bert": _CLASSIFIER,
    "binary": [
        {"loss": "bce"},
        {"loss": "bce", "accuracy": "acc"},
        {"loss": "loss", "f1": "f1"},
        {"loss": "bce_loss"},
    ],
    "regression": [
        {"loss": "loss"},
        {"loss": "mse"},
        {"loss": "l2"},
        {"rmse": "rmse"},
        {"mae": "mae"},
        {"loss": "loss", "r2": "r2"},
    ],
    "density": [
        {"loss": "loss"},
        {"loss": "nll"},
        {"loss": "loss", "rmse": "rmse"},
    ],
    "language": _LANGUAGE,
    "gpt2": _LANGUAGE,
    "vae": [
        {"loss": "loss", "reconstruction": "recon", "kl": "kl"},
        {"loss": "loss", "reconstruction": "recon_loss", "kl": "kl_loss"},
        {"elbo": "elbo", "kl": "kl"},
    ],
    "bandit": [
        {"reward": "reward"},
        {"reward": "episode_reward"},
        {"reward": "mean_reward", "loss": "policy_loss", "entropy": "entropy"},
    ],
    "gan": [
        {"d": "d_loss", "g": "g_loss"},
        {"d": "loss/discriminator", "g": "loss/generator", "distance": "fid"},
        {"d": "Loss_D", "g": "Loss_G", "real": "D_x", "fake": "D_G_z"},
    ],
}

STYLES = [
    ("train/{}", "val/{}"),
    ("train_{}", "val_{}"),
    ("{}", "val_{}"),
    ("{}/train", "{}/test"),
    ("train/{}", "eval/{}"),
    ("train:{}", "validation:{}"),
]

FOLDERS = ["run", "baseline", "exp1", "seed_0", "lr_eval", "model_test"]

# The test half adds these.
_TEST_CLASSIFIER = [
    {"loss": "xent", "percent": "acc1"},
    {"loss": "CrossEntropyLoss", "accuracy": "MulticlassAccuracy"},
    {"error": "err"},
]
_TEST_LANGUAGE = [{"bits": "bpc"}, {"loss": "nll_loss", "perplexity": "PPL"}]
TEST_NAMES: dict[str, list[dict[str, str]]] = {
    **dict.fromkeys(["digits", "convolution", "clusters", "bert"], _TEST_CLASSIFIER),
    **dict.fromkeys(["language", "gpt2"], _TEST_LANGUAGE),
    "binary": [{"loss": "logloss"}, {"loss": "binary_crossentropy"}, {"f1": "F1"}],
    "regression": [{"mae": "l1", "rmse": "RMSE"}, {"loss": "mean_squared_error"}],
    "density": [{"likelihood": "log_likelihood"}, {"loss": "neg_log_lik"}],
    "vae": [{"reconstruction": "bce", "kl": "kld"}, {"loss": "neg_elbo"}],
    "bandit": [{"reward": "episodic_return"}, {"reward": "AverageReturn"}],
    "gan": [
        {"d": "errD", "g": "errG", "distance": "metrics/fid"},
        {"d": "disc_loss", "g": "gen_loss"},
    ],
}
TEST_STYLES = [("training_{}", "dev_{}"), ("Train {}", "Valid {}")]
TEST_FOLDERS = ["val_split_2", "test1"]
