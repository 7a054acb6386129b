"""Checks projections against scikit-learn, and times them and a large trace.

python plugins.py path/to/board FOLDER [--large-tsne]

`make_plugin_logs.py` fills the folder.
"""

import argparse
import base64
import contextlib
import json
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, trustworthiness
from sklearn.neighbors import NearestNeighbors

from race import Server

SETTINGS = {"distance": "cosine", "perplexity": 30}
LOAD_JSON = """
import json, resource, sys
json.load(open(sys.argv[1]))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)
"""


@contextlib.contextmanager
def serve(board: Path, logdir: Path) -> Iterator[Server]:
    command = f"{shlex.quote(str(board))} --logdir={{logdir}} --port={{port}}"
    with contextlib.closing(Server(command, logdir, 600)) as server:
        loading = "/api/overview?since="
        server.wait(
            lambda: (server.get(loading) or {"loading": 1})["loading"] is None,
            server.started,
        )
        yield server


def ask(server: Server, route: str, request: object) -> Any:
    url, body = f"http://127.0.0.1:{server.port}/api/{route}", json.dumps(request)
    headers = {"content-type": "application/json"}
    return json.load(urlopen(Request(url, body.encode(), headers)))


def steps_of(server: Server, tag: str) -> list[dict[str, str]]:
    request = {"kind": "embeddings", "tag": tag, "runs": ["."]}
    keys = ask(server, "media/steps", request)["."]["keys"]
    return [{"run": ".", "tag": tag, "key": key} for key in keys]


def project(
    server: Server, tag: str, step: int, tsne: object
) -> tuple[NDArray[np.float32], float]:
    steps, start = steps_of(server, tag), time.perf_counter()
    request = {"embedding": steps[step], "reference": steps[-1], "tsne": tsne}
    while (answer := ask(server, "embeddings/projection", request))["progress"]:
        pass
    points = np.frombuffer(base64.b64decode(answer["points"]), np.float32)
    return points.reshape(-1, 2), time.perf_counter() - start


def compare_pca(server: Server, tag: str, vectors: NDArray[np.float32]) -> None:
    ours, seconds = project(server, tag, -1, None)
    exact = PCA(2, svd_solver="covariance_eigh").fit_transform(vectors.astype(float))
    exact *= np.sign((exact * ours).sum(0)) / np.sqrt((exact**2).sum(1).mean())
    error = np.abs(ours - exact).max()
    print(f"{tag}: PCA in {seconds:.2f} s, at most {error:.0e} from scikit-learn's")
    for metric in ("cosine", "euclidean"):
        search = NearestNeighbors(n_neighbors=101, metric=metric)
        theirs = search.fit(vectors.astype(float)).kneighbors(vectors[:20])[0][:, 1:]
        request = {"embedding": steps_of(server, tag)[-1], "distance": metric}
        found = [
            ask(server, "embeddings/neighbors", request | {"point": point})
            for point in range(20)
        ]
        # Equal vectors may come in either order, so the distances are compared.
        same = np.isclose(np.array(found)[:, :, 1], theirs, 0, 1e-6).sum()
        print(f"{tag}: {same} of {theirs.size} {metric} neighbours are the same")


def purity(points: NDArray[np.float32], labels: NDArray[np.str_]) -> float:
    """The share of each point's ten neighbours in the plane that have its label."""
    neighbors = NearestNeighbors(n_neighbors=10).fit(points).kneighbors()[1]
    return float((labels[neighbors] == labels[:, None]).mean())


def compare_tsne(server: Server, top: Path, vectors: NDArray[np.float32]) -> None:
    ours, seconds = project(server, "sentences", -1, SETTINGS)
    start = time.perf_counter()
    theirs = TSNE(random_state=0).fit_transform(vectors)
    peer_seconds = time.perf_counter() - start
    for name, points, took in [
        ("board", ours, seconds),
        ("sklearn", theirs, peer_seconds),
    ]:
        scores = [trustworthiness(vectors, points, n_neighbors=k) for k in (5, 30)]
        print(f"t-SNE, {name}: {took:.1f} s, trustworthiness {np.round(scores, 4)}")
    lines = next(top.glob("sentences/*/*/metadata.tsv")).read_text().splitlines()
    labels = np.array([line.split("\t")[0] for line in lines[1:]])
    chance = purity(
        np.random.default_rng(0).normal(size=ours.shape).astype(np.float32), labels
    )
    for step, what in enumerate(["noise", "half noise", "the sentences"]):
        points = project(server, "sentences", step, SETTINGS)[0]
        moved = np.linalg.norm(points - ours, axis=1).mean()
        share = purity(points, labels)
        print(
            f"t-SNE of {what}: {share:.2f} of neighbours share a label "
            f"(chance {chance:.2f}), and points lie {moved:.2f} from the last step's"
        )


def time_trace(board: Path, logdir: Path) -> None:
    file = next(logdir.glob("*.json"))
    with serve(board, logdir) as server:
        trace, start = {"run": ".", "name": ""}, time.perf_counter()
        summary = ask(server, "profile/summary", {"trace": trace, "step": None})
        opened = time.perf_counter()
        view = {"range": [0, summary["duration"]], "width": 2400, "python": False}
        ask(server, "profile/timeline", {"trace": trace, "view": view})
        size, drawn = file.stat().st_size / 1e6, time.perf_counter() - opened
        print(
            f"a trace of {size:.0f} MB: {opened - start:.1f} s and "
            f"{server.peak_rss_mb():.0f} MB; a timeline in {drawn:.2f} s"
        )
    start = time.perf_counter()
    peak = float(subprocess.check_output([sys.executable, "-c", LOAD_JSON, file]))
    print(f"Python's json.load: {time.perf_counter() - start:.1f} s and {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--large-tsne", action="store_true", help="takes minutes")
    args = parser.parse_args()
    with serve(args.board, args.folder / "sentences") as server:
        vectors = np.load(args.folder / "sentences.npy")
        compare_pca(server, "sentences", vectors)
        compare_tsne(server, args.folder, vectors)
    with serve(args.board, args.folder / "large") as server:
        compare_pca(server, "large", np.load(args.folder / "large.npy"))
        if args.large_tsne:
            print(f"large: t-SNE in {project(server, 'large', -1, SETTINGS)[1]:.0f} s")
        print(f"large: the server's peak is {server.peak_rss_mb():.0f} MB")
    time_trace(args.board, args.folder / "trace")


if __name__ == "__main__":
    main()
