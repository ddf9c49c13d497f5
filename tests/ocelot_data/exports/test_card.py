import json
from collections import Counter

from huggingface_hub import DatasetCard

from ocelot.simulation.picking.features import features as arm_features
from ocelot_data.dataset.folder import Folder
from ocelot_data.exports.card import SourceEpisode, render_card
from tests.support.datasets import export_lerobot
from tests.support.stored import listed, stored


def test_the_hub_s_own_reader_takes_the_card_and_its_figures_are_the_split_s(sound_dataset, tmp_path):
    export_lerobot(sound_dataset, tmp_path / "out", splits=["val"], whole_episodes=True)
    root, names = tmp_path / "out/val", listed(sound_dataset, "val")
    card, info = DatasetCard.load(root / "README.md"), json.loads((root / "meta/info.json").read_text())
    assert "LeRobot" in card.data.tags and any(root.glob(card.data.configs[0]["data_files"]))
    assert f"{len(names)} episodes and {info['total_frames']} frames at 15 Hz" in card.text
    for label, count in Counter(stored(sound_dataset, name)["metadata"]["label"] for name in names).items():
        assert f"| `{label}` | {count} |" in card.text
    assert "on planar" in card.text and "| MIT |" in card.text and "publisher" not in card.text


def test_the_user_s_own_pictures_are_owned_up_to_but_never_named(sound_dataset):
    folder = Folder(sound_dataset)
    private = {
        "assets": ["builtin", "./grandma"],
        "settings": {"driver": "grandma.onnx", "footage": "grandma"},
    }
    sources = [folder.sources()[0].model_copy(update=private)]
    card = render_card(
        "train", folder.features, sources, [SourceEpisode("track", e) for e in ("footage", "planar")], (2, 9)
    )
    assert "grandma" not in card and card.count("the publisher must state it") == 2
    assert "real photos or videos, in 1 source" in card and "model-labelled" in card


def test_the_arm_s_model_is_credited(sound_dataset):
    card = render_card(
        "train", arm_features((64, 64)), Folder(sound_dataset).sources(), [SourceEpisode("mug", "")], (1, 9)
    )
    assert "`example-robot-data` | Apache-2.0 |" in card
