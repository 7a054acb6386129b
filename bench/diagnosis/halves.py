"""Draws the plans of a half. The halves share no seed, width or batch size."""

from dataclasses import replace
from random import Random
from typing import get_args

from names import FOLDERS, NAMES, STYLES, TEST_FOLDERS, TEST_NAMES, TEST_STYLES
from plan import Half, Interval, Library, Plan, Schedule
from recipes import BROKEN, SOUND, Recipe, spread

WIDTHS = {"tune": [32, 48], "test": [28, 40, 56]}
BATCH_SIZES = {"tune": [16, 32, 64], "test": [24, 40, 48]}
EPOCHS = {"tune": [10, 15, 20], "test": [10, 15, 25]}
STEPS = {"tune": (150, 280), "test": (130, 320)}
RATES = {"adamw": (0.003, 0.01), "sgd": (0.02, 0.05), "rmsprop": (0.002, 0.004)}
OWN_RATES = {
    "gan": (0.001, 0.002),
    "vae": (0.006, 0.01),
    "ppo": (0.005, 0.01),
    "a2c": (0.006, 0.012),
    "dqn": (0.004, 0.008),
}
SCHEDULES: list[Schedule] = ["constant", "constant", "linear", "cosine", "steps"]


def length(half: Half, library: Library, task: str, rng: Random) -> tuple[int, int]:
    """The number of epochs, and of steps in each."""
    if library == "sb3":
        return rng.choice([20, 25]), 40 if task.endswith("cartpole") else 30
    epochs = rng.choice(EPOCHS[half])
    factor = {"gan": 2.0, "vae": 1.5, "density": 1.3, "gpt2": 0.6, "bert": 0.5}
    return epochs, round(rng.randint(*STEPS[half]) * factor.get(task, 1) / epochs)


def ordinary(half: Half, recipe: Recipe, index: int, rng: Random) -> Plan:
    libraries, intervals = recipe.libraries, get_args(Interval)
    # Each recipe goes through the libraries, tasks and intervals from its own start.
    start = Random(f"{half} {recipe.name}")
    library = libraries[(start.randrange(6) + index) % len(libraries)]
    interval = intervals[(start.randrange(3) + index + index // 3) % 3]
    task = start.sample(recipe.tasks, len(recipe.tasks))[index % len(recipe.tasks)]
    optimizer = "adamw"
    if library != "huggingface" and task in ("digits", "clusters", "binary"):
        optimizer = rng.choice(["adamw", "sgd", "rmsprop"])
    names, styles, folders = NAMES.get(task, []), STYLES, FOLDERS
    if half == "test":
        names = names + TEST_NAMES.get(task, [])
        styles, folders = styles + TEST_STYLES, folders + TEST_FOLDERS
    styles = [s for s in styles if library == "pytorch" or ":" not in s[0]]
    epochs, epoch_steps = length(half, library, task, rng)
    validates = task != "bandit" and rng.random() < 0.7
    return Plan(
        name=f"{rng.getrandbits(32):08x}",
        recipe=recipe.name,
        seed=rng.randrange(10**6) + (10**6 if half == "test" else 0),
        library=library,
        task=task,
        interval=interval,
        optimizer=optimizer,
        rate=spread(rng, *OWN_RATES.get(task[:3], RATES[optimizer])),
        schedule=rng.choice(SCHEDULES),
        batch_size=rng.choice(BATCH_SIZES[half]),
        width=rng.choice(WIDTHS[half]),
        epochs=epochs,
        epoch_steps=epoch_steps,
        names=rng.choice(names) if names else {},
        style=rng.choice(styles),
        folder=rng.choice(folders),
        validates=validates,
        validates_first=validates and rng.random() < 0.3,
        averages=rng.random() < 0.7,
        logs_extras=rng.random() < 0.35,
        declares_steps=rng.random() < 0.5,
        weight_decay=rng.choice([0.0, 1e-4, 1e-3]),
        clip=1.0 if library == "huggingface" or rng.random() < 0.2 else 0.0,
    )


def plans(half: Half, draw: int = 0) -> list[Plan]:
    """The first training of each recipe, then the second of each, and so on."""
    recipes = [r for r in SOUND + BROKEN if half == "test" or not r.only_in_test]
    drawn = []
    for index in range(max(recipe.count for recipe in recipes)):
        for recipe in (recipe for recipe in recipes if index < recipe.count):
            rng = Random(f"{half} {recipe.name} {index + 1000 * draw}")
            plan = ordinary(half, recipe, index + draw, rng)
            drawn.append(replace(plan, **recipe.changes(plan, rng)))
    return drawn
