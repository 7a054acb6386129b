"""The use of the CPU and of memory. What the platform does not report is left out."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress

GIB = 2**30


class Host:
    def __init__(self) -> None:
        self._time, self._cpu_time = time.monotonic(), time.process_time()
        self._ticks = _machine_ticks()

    def sample(self) -> dict[str, float]:
        """The use of the CPU is the mean since the previous sample."""
        now, cpu_time, ticks = time.monotonic(), time.process_time(), _machine_ticks()
        values = _memory()
        if now > self._time:
            share = (cpu_time - self._cpu_time) / (now - self._time)
            values["process_cpu_percent"] = 100 * share
        idle, total = (new - old for new, old in zip(ticks, self._ticks, strict=True))
        if total > 0:
            values["cpu_percent"] = min(max(100 * (1 - idle / total), 0), 100)
        self._time, self._cpu_time, self._ticks = now, cpu_time, ticks
        return values


def _machine_ticks() -> tuple[int, int]:
    """The time that all cores have spent idle, and in all."""
    with suppress(OSError, ValueError), open("/proc/stat") as file:
        ticks = [int(field) for field in file.readline().split()[1:9]]
        return sum(ticks[3:5]), sum(ticks)
    return 0, 0


def _memory() -> dict[str, float]:
    values: dict[str, float] = {}
    with suppress(OSError, ValueError, IndexError), open("/proc/self/statm") as file:
        resident = int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        values["process_memory_gib"] = resident / GIB
    with suppress(OSError, ValueError, KeyError), open("/proc/meminfo") as file:
        sizes = {name: int(size) for name, size, *_ in map(str.split, file)}
        available = sizes["MemAvailable:"] / sizes["MemTotal:"]
        values["memory_percent"] = 100 * (1 - available)
    if sys.platform == "darwin":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        values["process_peak_memory_gib"] = peak / GIB
    return values
