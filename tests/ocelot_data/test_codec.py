import threading

import numpy as np
import pytest

from ocelot_data import codec


@pytest.mark.real
def test_a_raw_frame_s_bytes_do_not_depend_on_where_the_stack_lies():
    """Each process gets a random stack address. Threads that stay alive stand in for thousands of them."""
    samples = np.random.default_rng(0).integers(0, 4, (8, 9000), np.uint8)
    seen, encoded, release = set(), threading.Semaphore(0), threading.Event()

    def encode():
        seen.add(tuple(codec.encode(sample, "raw") for sample in samples))
        encoded.release()
        release.wait()

    try:
        for _ in range(4000):
            threading.Thread(target=encode).start()
            encoded.acquire()
    finally:
        release.set()
    assert len(seen) == 1
