"""What the Lightning logger and the Hugging Face callback share."""

import os


def rank_folder(folder: str | os.PathLike[str], rank: int) -> str:
    """Each rank has a run of its own, since all ranks log the same tags."""
    return os.path.join(folder, f"rank_{rank}") if rank else os.fspath(folder)
