"""`dvc.lock` says only what is true, and `dvc repro` loses nothing."""

import os
import random
import signal
import sys

import pytest

from tests.support.checkout import change_the_code, damage, largest_object, pulled, set_params
from tests.support.terminal import ROOT, digests

pytestmark = pytest.mark.real


def up_to_date(checkout):
    return "up to date" in checkout.run("dvc status")


def test_the_lock_does_not_vouch_for_episodes_of_earlier_code(checkout):
    checkout.run("ocelot collect")
    assert up_to_date(checkout)
    change_the_code(checkout.folder)
    assert "(0 new)" in checkout.run("ocelot collect") and not up_to_date(checkout)
    assert pulled(checkout) == digests(checkout.folder / "dataset", "**/*")
    assert "(6 new)" in checkout.run("dvc repro") and up_to_date(checkout)
    assert "byte for byte" in checkout.run("ocelot replay dataset 0")


def test_repro_refuses_to_record_another_copy_of_the_code_as_the_checkout_s(checkout):
    change_the_code(checkout.folder)
    checkout.env["PYTHONPATH"] = str(ROOT / "src")
    assert "is not the code" in checkout.run("dvc repro", 255)


def test_repro_keeps_what_was_never_recorded_and_says_where(checkout):
    checkout.run("ocelot collect --episodes 3 --no-push")
    first = digests(checkout.folder / "dataset")
    assert "3 episodes that were in dataset stay" in checkout.run("dvc repro")
    assert first.items() < digests(checkout.folder / "dataset").items()

    checkout.run("ocelot collect --episodes 8 --no-push")
    second = digests(checkout.folder / "dataset")
    output = checkout.run("dvc repro")
    (aside,) = checkout.folder.glob("dataset-unrecorded-*")
    assert str(aside) in output and digests(aside) == second


class User:
    """Does one thing at a time to a checkout, whatever state that is in."""

    KILL_POINTS = (
        "os.link .partial",
        "os.rename index.parquet",
        "os.chmod .dvc/cache",
        "os.rename dvc.lock",
        "os.chmod ocelot/stores",
    )

    def __init__(self, checkout, rng):
        self.terminal, self.rng, self.episodes = checkout, rng, 2
        self.dataset, self.checked = checkout.folder / "dataset", {"pushes": 0, "locks": 0}
        set_params(checkout.folder, self.episodes)

    def attempt(self, command):
        process = self.terminal.start(command)
        output = process.communicate(timeout=300)[0]
        assert "Traceback" not in output, output
        print(f"$ {command}\n{output}")
        return process.returncode, output

    def collect(self):
        status, output = self.attempt("ocelot collect --workers 1")
        if status == 1:  # The manual's way to mend a damaged episode.
            for path in self.dataset.glob("episodes/*.h5"):
                if f"{path.stem}:" in output:
                    path.unlink()
            status, output = self.attempt("ocelot collect --workers 1")
        assert status == 0 and "Pushed" in output
        self.require_pulled_whole()

    def extend(self):
        self.episodes += 1
        set_params(self.terminal.folder, self.episodes)
        self.collect()

    def damage_an_episode(self):
        damage(self.rng.choice(sorted(self.dataset.glob("episodes/*.h5"))))

    def damage_the_remote(self):
        damage(largest_object(self.terminal.store))
        self.collect()

    def change_the_code(self):
        change_the_code(self.terminal.folder)

    def kill(self):
        self.episodes += 1
        set_params(self.terminal.folder, self.episodes)
        point = self.rng.choice(self.KILL_POINTS)
        status, _ = self.attempt(
            f"{sys.executable} {ROOT}/tests/support/killed_at.py {point} 1 collect --workers 1"
        )
        assert status in (0, 1, -signal.SIGKILL)

    def repro_and_push(self):
        assert self.attempt("dvc repro")[0] == 0 and up_to_date(self.terminal)
        assert self.attempt("dvc push")[0] == 0
        self.require_pulled_whole()

    def pull(self):
        self.attempt("dvc pull --force")

    def require_pulled_whole(self):
        self.terminal.run("ocelot check dataset")
        assert pulled(self.terminal) == digests(self.dataset, "**/*")
        self.checked["pushes"] += 1

    def require_true_lock(self):
        if up_to_date(self.terminal):
            same = f"all(replay(Path('dataset'), str(n)).identical for n in range({self.episodes}))"
            self.terminal.run(f'python -c "from ocelot.simulation.replay import *; assert {same}"')
            self.checked["locks"] += 1


@pytest.mark.parametrize("seed", range(int(os.environ.get("OCELOT_TEST_SEQUENCES", 1))))
def test_whatever_happens_a_push_is_whole_and_the_lock_is_true(checkout, seed):
    user = User(checkout, rng := random.Random(seed))
    steps = [
        "collect",
        "extend",
        "damage_an_episode",
        "damage_the_remote",
        "change_the_code",
        "kill",
        "repro_and_push",
        "pull",
    ]
    for step in ["collect", *rng.sample(steps * 2, 10), "repro_and_push"]:
        print(f"--- {step}")
        getattr(user, step)()
        user.require_true_lock()
    assert min(user.checked.values()) >= 2
