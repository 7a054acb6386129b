"""Runs a program in the current folder, and prints what it did as JSON.

    record.py PROGRAM           with the engine
    record.py --tensorflow      every program with `tensorflow.compat.v1`, into recorded/

Only the program's import line differs between the two.
"""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
PROGRAMS = sorted([*HERE.glob("programs/*.py"), *HERE.glob("checks/*.py")])

# The scopes of functions whose inner nodes are the engine's own.
FUNCTIONS = """
    gradients GradientDescent Momentum Adam RMSProp Adagrad Adadelta ExponentialDecay
    ExponentialMovingAverage clip_by_global_norm dropout in_top_k logistic_loss L2Loss Round
    softmax_cross_entropy_with_logits softmax_cross_entropy_with_logits_sg StringJoin
    SparseSoftmaxCrossEntropyWithLogits softmax_cross_entropy_loss mean_squared_error
    strided_slice zeros ones_like
"""
SEVERAL_OPS = re.compile(rf"((?:^|/)(?:{'|'.join(FUNCTIONS.split())})(?:_\d+)?)/.*")
# The engine's Saver has no nodes, its clipping has no scope of its own for the norm,
# and its branches and loops name their entrances differently.
NOT_COMPARED = r"^(save|grad_ys|global_norm)|(^|/)(cond|while)(_\d+)?/(.*/)?(Switch|RefSwitch|Enter|Identity|read)(_\d+)?$"


def logged():
    """The numbers and the graph in the folder `log`, as TensorBoard's reader sees it."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    log = EventAccumulator("log", {"histograms": 0}).Reload()
    for tag in sorted(log.Tags()["scalars"]):
        print(tag, [(event.step, event.value) for event in log.Scalars(tag)])
    for tag in sorted(log.Tags()["histograms"]):
        print(
            tag,
            [
                (h.num, h.min, h.max, h.sum)
                for h in (e.histogram_value for e in log.Histograms(tag))
            ],
        )
    print("graph from", log.Graph().node[0].name)


def run(program, module):
    source = program.read_text("utf-8").replace(
        "import scopeboard.engine as", f"import {module} as"
    )
    np.set_printoptions(suppress=True, linewidth=200)
    names = {"__name__": "__main__"}
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile(source, program, "exec"), names)  # noqa: S102
        if os.path.isdir("log"):
            logged()
    tf = names["tf"]
    nodes = [op.name for op in tf.get_default_graph().get_operations()]
    variables = [variable.op.name for variable in tf.global_variables()]
    nodes = comparable(nodes, variables) if program.parent.name == "programs" else []
    return {"output": output.getvalue().splitlines(), "nodes": nodes}


def comparable(nodes, variables):
    """The names, without the inner nodes of a function that is several ops."""
    # TensorFlow copies the ops of an initial value that reads another variable.
    copies = "|".join(
        rf"_{name}$|^{name}/(cond|IsVar)" for name in map(re.escape, variables)
    )
    ignored = re.compile("|".join(filter(None, [NOT_COMPARED, copies])))
    names = (SEVERAL_OPS.sub(r"\1", name) for name in nodes if not ignored.search(name))
    return sorted(set(names))


def in_new_process(program, module="scopeboard.engine"):
    with tempfile.TemporaryDirectory() as folder:
        path = {"PYTHONPATH": str(HERE.parent.parent), "PYTHONUTF8": "1"}
        command = [sys.executable, __file__, program, module]
        return json.loads(
            subprocess.check_output(command, cwd=folder, env=os.environ | path)
        )


if __name__ == "__main__":
    if sys.argv[1] == "--tensorflow":
        for program in PROGRAMS:
            if program.stem in sys.argv[2:] or not sys.argv[2:]:
                recorded = in_new_process(program, "tensorflow.compat.v1")
                (HERE / "recorded" / f"{program.stem}.json").write_text(
                    json.dumps(recorded, indent=2) + "\n"
                )
    else:
        print(
            json.dumps(
                run(
                    Path(sys.argv[1]).resolve(), *sys.argv[2:3] or ["scopeboard.engine"]
                )
            )
        )
