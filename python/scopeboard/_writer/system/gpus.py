"""The use of NVIDIA's GPUs, from the NVML library that their driver installs."""

from __future__ import annotations

import ctypes
import os
from ctypes import Structure, byref, c_uint, c_ulonglong, c_void_p

from .host import GIB

_SUCCESS = 0
_TEMPERATURE_OF_DIE = 0


class _Utilization(Structure):
    _fields_ = (("gpu", c_uint), ("memory", c_uint))


class _Memory(Structure):
    _fields_ = (("total", c_ulonglong), ("free", c_ulonglong), ("used", c_ulonglong))


class _MemoryV2(Structure):
    """Its `used` leaves out what the driver reserves, as `nvidia-smi` does."""

    _fields_ = (
        ("version", c_uint),
        ("total", c_ulonglong),
        ("reserved", c_ulonglong),
        ("free", c_ulonglong),
        ("used", c_ulonglong),
    )


class Gpus:
    """The GPUs that `CUDA_VISIBLE_DEVICES` leaves, numbered as `cuda:N` numbers them."""

    def __init__(self) -> None:
        try:
            self._library: ctypes.CDLL | None = ctypes.CDLL("libnvidia-ml.so.1")
        except OSError:
            self._library = None
        if not self._call("nvmlInit_v2"):
            self._library = None

    def sample(self) -> dict[str, float]:
        # A script may set the variable after it has made its writer.
        return {
            f"gpu{index}/{name}": value
            for index, device in enumerate(self._visible())
            for name, value in self._read(device).items()
        }

    def close(self) -> None:
        self._call("nvmlShutdown")

    def _call(self, name: str, *arguments: object) -> bool:
        function = getattr(self._library, name, None)
        return function is not None and function(*arguments) == _SUCCESS

    def _visible(self) -> list[c_void_p]:
        count = c_uint()
        self._call("nvmlDeviceGetCount_v2", byref(count))
        devices = [c_void_p() for _ in range(count.value)]
        for index, device in enumerate(devices):
            self._call("nvmlDeviceGetHandleByIndex_v2", index, byref(device))
        devices = [device for device in devices if device]
        if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
            return devices
        visible = []
        for entry in listed.split(","):
            # CUDA ignores the entries from the first that names no device.
            if not (found := self._find(entry.strip(), devices)):
                break
            visible.append(found)
        return visible

    def _find(self, entry: str, devices: list[c_void_p]) -> c_void_p | None:
        if entry.isdecimal():
            return devices[int(entry)] if int(entry) < len(devices) else None
        if entry.startswith("GPU-"):
            matching = [it for it in devices if self._uuid(it).startswith(entry)]
            return matching[0] if len(matching) == 1 else None
        partition = c_void_p()
        if entry.startswith("MIG-"):
            self._call(
                "nvmlDeviceGetHandleByUUID", os.fsencode(entry), byref(partition)
            )
        return partition

    def _uuid(self, device: c_void_p) -> str:
        text = ctypes.create_string_buffer(96)
        self._call("nvmlDeviceGetUUID", device, text, len(text))
        return text.value.decode(errors="replace")

    def _read(self, device: c_void_p) -> dict[str, float]:
        """A value that the device does not support is left out."""
        values, rates, number = {}, _Utilization(), c_uint()
        if self._call("nvmlDeviceGetUtilizationRates", device, byref(rates)):
            values["utilization_percent"] = rates.gpu
        newer = _MemoryV2(version=ctypes.sizeof(_MemoryV2) | 2 << 24)
        for version, memory in ("_v2", newer), ("", _Memory()):
            if self._call(f"nvmlDeviceGetMemoryInfo{version}", device, byref(memory)):
                values["memory_gib"] = memory.used / GIB
                values["memory_percent"] = 100 * memory.used / max(memory.total, 1)
                break
        if self._call("nvmlDeviceGetPowerUsage", device, byref(number)):
            values["power_watts"] = number.value / 1000
        sensor = _TEMPERATURE_OF_DIE
        if self._call("nvmlDeviceGetTemperature", device, sensor, byref(number)):
            values["temperature_celsius"] = number.value
        return values
