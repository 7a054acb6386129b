from collections import defaultdict

import pytest
import torch

from scopeboard._watch import Watch


class Log:
    """Takes a writer's place, and keeps what is logged."""

    _enabled = True

    def __init__(self):
        self.scalars, self.histograms = defaultdict(dict), defaultdict(dict)
        self.texts, self.watches = [], []

    def watch(self, model, **options):
        self.watches.append(Watch(self, model, **options))
        return self.watches[-1]

    def add_scalar(self, tag, value, step):
        assert step not in self.scalars[tag], f"{tag} was logged twice at step {step}"
        self.scalars[tag][step] = value

    def add_histogram(self, tag, values, step):
        self.histograms[tag][step] = values

    def add_text(self, tag, text, step):
        self.texts.append((text, step))

    def flush(self):
        pass

    def at(self, step, family=""):
        tags = (tag for tag in self.scalars if tag.startswith(family))
        return {
            tag: self.scalars[tag][step] for tag in tags if step in self.scalars[tag]
        }

    @property
    def steps(self):
        return sorted({step for points in self.scalars.values() for step in points})

    @property
    def culprit(self):
        """The module, the source and the step, or None."""
        if not self.texts:
            return None
        (source, _), (module, step) = self.texts
        return module, source, step


@pytest.fixture
def log(recwarn):
    torch.manual_seed(0)
    log = Log()
    yield log
    for watch in log.watches:
        watch.remove()
    assert not [str(it.message) for it in recwarn if "scopeboard" in str(it.message)]
