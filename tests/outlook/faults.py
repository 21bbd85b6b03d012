"""Work that ends its worker. This imports little, since a worker loads it within its timeout."""

import os
import threading


def misbehave(batch):
    if "crash" in batch:
        os._exit(1)
    if "hang" in batch:
        threading.Event().wait()
    return len(batch)
