"""Whether there is a GPU, as in `tf.test`."""

from ._core.graph import Graph as _Graph
from ._core.session import Session as _Session

__all__ = ["gpu_device_name", "is_gpu_available"]


def is_gpu_available() -> bool:
    return any(
        device.device_type == "GPU"
        for device in _Session(graph=_Graph()).list_devices()
    )


def gpu_device_name() -> str:
    return "/device:GPU:0" if is_gpu_available() else ""
