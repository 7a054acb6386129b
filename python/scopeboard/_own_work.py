"""Tells the package's own work inside a forward pass from the model's.

`watch` computes in hooks, and may run the model again. No hook and no recording must
see that.
"""

import threading


class _OwnWork(threading.local):
    is_running = False


own_work = _OwnWork()
