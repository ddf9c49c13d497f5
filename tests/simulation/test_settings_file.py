import pytest

from ocelot.simulation.settings import load_settings, validated
from ocelot_data.errors import InputError
from tests.support.terminal import ROOT

CLEAN = "episodes: 50000\nframes: jpeg\nfaces:\n  x_m: [1, 2.5]\n"


@pytest.fixture
def load(tmp_path):
    def load(content, **flags):
        (tmp_path / "p.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(tmp_path / "p.yaml", **flags)

    return load


def test_the_shipped_file_holds_the_defaults():
    assert load_settings(ROOT / "params.yaml") == validated({})


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("50000", '"50000"').replace("2.5", "'2.5'"),
        CLEAN.replace("50000", "50_000"),
        CLEAN.replace("50000", '"50_000"'),
        CLEAN.replace("50000", "5e4"),
        CLEAN.replace("faces:\n  x_m", "faces.x_m"),
        CLEAN.replace("[1, 2.5]", "1, 2.5") + "faces.y_m: −1, 1\n",
        CLEAN.replace("jpeg", "JPEG") + "engine: PLANAR\nrunner: Process\ndriver: Oracle\nremote:\n",
        CLEAN + "motion.kinds: static, Linear_drift, sinusoidal, random_walk\noracle.normal: {kp: 4}\n",
        f"---\n# my run\n{CLEAN}light:\n\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(load, typed):
    assert load(typed) == validated({"episodes": 50000, "frames": "jpeg", "faces": {"x_m": (1, 2.5)}})


def test_one_value_is_a_range_of_one_and_a_date_is_a_name(load):
    settings = load("faces.count: 1\noutput: 2027-01-02\nseconds: 1.500")
    assert (settings.recipe.faces.count, settings.output, settings.recipe.seconds) == (
        (1, 1),
        "2027-01-02",
        1.5,
    )


def test_flags_override_the_file_and_one_gain_leaves_the_others(load):
    settings = load(CLEAN + "oracle: {normal: {kp: 5}}", episodes="7", frames=None)
    assert (
        settings.episodes,
        settings.recipe.frames,
        settings.recipe.oracle.normal.kp,
        settings.recipe.oracle.normal.cap,
    ) == (
        7,
        "jpeg",
        5,
        2,
    )


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("episods: 5", "unknown setting `episods`; did you mean `episodes`"),
        ("faces: {cuont: [1, 2]}", "did you mean `faces.count`"),
        ("ambient: [0.2, 0.4]", "did you mean `light.ambient`"),
        ("episodes: 50,000", "`episodes` is '50,000'"),
        ("episodes: 10.000", "ambiguous; write 10000 or 10"),
        ("faces.x_m: 1,5", "`faces.x_m` is '1,5'"),
        ("faces.count: [1, 2]\nfaces: {count: [1, 3]}", "`faces.count` twice"),
        ("output: 007", "in quotes"),
        ("episodes: " + "9" * 5000, "line 1"),
        ("assets: " + "[" * 2000 + "]" * 2000, "nested"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(15)), "aliases"),
        ("episodes: 0", "greater than or equal to 1"),
        ("episodes: true", "`episodes` is 'True'"),
        ("seconds: 1e9", "less than or equal to 600"),
        ("seconds: .nan", "finite"),
        ("engine: gazeebo", "'planar' or 'gazebo'"),
        ("faces: {x_m: [3, 1]}", "low <= high"),
        ("faces: {x_m: [1, 8]}", "room.wall_distance_m to 8.9"),
        ("seed: 1\nseed: 2", "line 2: found duplicate key"),
        ("faces:\n\tcount: [1, 2]", "line 2"),
        ("episodes:5", "space after each colon"),
        ("# é".encode("cp1252"), "not UTF-8"),
        ("#" * 1_000_001, "over 1,000,000 bytes"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_is_named_in_one_line(load, typed, message):
    with pytest.raises(InputError) as refusal:
        load(typed)
    assert message in str(refusal.value) and "\n" not in str(refusal.value)


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs/settings.md").read_text() + (ROOT / "docs/rig.md").read_text()
    for name, value in validated({}).flat().items():
        for key in (
            [f"{name}.{part}" for part in value] if isinstance(value, dict) and name != "labels" else [name]
        ):
            assert f"`{key}`" in manual or f"`{key}." in manual
