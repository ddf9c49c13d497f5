import threading

import numpy as np
import pytest

from ocelot.simulation.following.features import features
from ocelot_data.episode import codec
from ocelot_data.episode.writer import EpisodeWriter, encoder
from tests.support.rigs import RIG


def test_a_jpeg_encoder_never_gives_the_last_frame_again():
    encode = encoder("jpeg", (64, 48))
    for level in (40, 200):
        decoded = codec.decode(encode(np.full((48, 64, 3), level, np.uint8)), "jpeg", (64, 48))
        assert np.abs(decoded - float(level)).max() <= 1
    with pytest.raises(ValueError, match="not 48x64"):
        codec.decode(encode(decoded), "jpeg", (48, 64))
    with pytest.raises(ValueError, match="480, 640"):
        EpisodeWriter(features(RIG), "jpeg").add_frames(np.zeros((480, 640, 3), np.uint8))


@pytest.mark.real
def test_a_raw_frame_s_bytes_do_not_depend_on_where_the_stack_lies():
    """Each process gets a random stack address. Threads that stay alive stand in for thousands of them."""
    samples = np.random.default_rng(0).integers(0, 4, (8, 9000), np.uint8)
    seen, encoded, release = set(), threading.Semaphore(0), threading.Event()

    def encode():
        seen.add(tuple(map(encoder("raw", (100, 30)), samples)))
        encoded.release()
        release.wait()

    try:
        for _ in range(4000):
            threading.Thread(target=encode).start()
            encoded.acquire()
    finally:
        release.set()
    assert len(seen) == 1
