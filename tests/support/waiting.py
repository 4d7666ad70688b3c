"""Waits for what another process does."""

import time


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("waited two minutes in vain")
        time.sleep(0.01)
