"""What the Gazebo engine does before it needs Gazebo."""

from contextlib import closing
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.engines.gazebo import installation, require
from ocelot.simulation.following.engines.gazebo.models import model
from ocelot.simulation.following.engines.gazebo.sandbox import Sandbox
from ocelot.simulation.following.engines.gazebo.sdf import document, element
from ocelot.simulation.following.engines.gazebo.textures import TextureStore
from ocelot.simulation.following.world.scene import Card, Light, Scene, Surface
from ocelot_data.errors import InputError
from tests.support.rigs import RIG


@pytest.fixture(autouse=True)
def no_gazebo(monkeypatch, tmp_path):
    for name in "OCELOT_GAZEBO", "OCELOT_GPU", "GZ_PARTITION":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(installation, "DEFAULT_PREFIX", tmp_path / "default")
    monkeypatch.setattr(installation.shutil, "which", lambda _: None)


def install(prefix):
    for place in "Hlms/Pbs/GLSL", "2.0/scripts/materials/Common/GLSL":
        (prefix / installation.MEDIA / place).mkdir(parents=True)
    (prefix / "lib/python3.11/site-packages/gz/sim8").mkdir(parents=True)
    return prefix


def test_absent_gazebo_is_refused_at_once_with_the_way_to_get_it():
    with pytest.raises(InputError, match="make sim-env"):
        open_engine("gazebo")


def test_gazebo_is_found_by_variable_then_in_the_checkout_then_on_path(monkeypatch, tmp_path):
    monkeypatch.setattr(installation.shutil, "which", lambda _: tmp_path / "system/bin/gz")
    assert install(tmp_path / "system") == require()
    assert install(tmp_path / "default") == require()
    monkeypatch.setenv("OCELOT_GAZEBO", str(tmp_path / "chosen"))
    with pytest.raises(InputError, match="OCELOT_GAZEBO"):
        require()
    assert install(tmp_path / "chosen") == require()


def test_each_server_has_its_own_partition_and_only_a_gpu_lifts_software_rendering(monkeypatch, tmp_path):
    monkeypatch.setenv("GZ_PARTITION", "run")
    prefix = install(tmp_path / "default")
    plain = Sandbox(prefix)
    monkeypatch.setenv("OCELOT_GPU", "1")
    gpu = Sandbox(prefix)
    plain.close()
    gpu.close()
    partitions = {sandbox.environment["GZ_PARTITION"] for sandbox in (plain, gpu)}
    assert [partition[:4] for partition in partitions] == ["run-", "run-"]
    assert plain.environment["LIBGL_ALWAYS_SOFTWARE"] == "1"
    assert "LIBGL_ALWAYS_SOFTWARE" not in gpu.environment
    assert not plain.folder.exists()


@pytest.mark.parametrize(("version", "skipped"), [("8.2.2", True), ("8.3.0", False)])
def test_the_cameras_last_copy_is_skipped_only_by_a_known_renderer(tmp_path, version, skipped):
    prefix = install(tmp_path / "default")
    (prefix / f"lib/libgz-rendering8-ogre2.so.{version}").touch()
    with closing(Sandbox(prefix)) as sandbox:
        assert any(sandbox.folder.rglob("Copyback*")) == skipped


def test_a_renderer_whose_shaders_the_material_does_not_fit_is_refused(tmp_path):
    pieces = install(tmp_path / "default") / installation.MEDIA / "Hlms/Pbs/Any/Main"
    pieces.mkdir(parents=True)
    (pieces / "pixel.any").write_text("@piece( SampleDiffuseMap )\n@end\n@piece( DeclareLighting )\n@end")
    with pytest.raises(InputError, match="lacks the shader piece DeclareBRDF"):
        open_engine("gazebo")


def test_hostile_text_in_an_asset_path_never_reaches_the_sdf(tmp_path):
    file = tmp_path / '<b>"x" & y</b></albedo_map><plugin filename="evil"/>.png'
    file.parent.mkdir(parents=True)
    file.write_bytes(cv2.imencode(".png", np.full((8, 8, 4), 200, np.uint8))[1])
    card = Card(file, (-0.1, -0.1, 0.1, 0.1))
    wall = Surface(file, (4.0, 4.0, 3.0), (0.0, -8.0, 0.0), (0.0, 0.0, -3.0), (1.0, 1.0, 1.0))
    scene = Scene(Light((0.0, 0.0, 1.0), 0.5, 0.5), (wall,), (card,), ((card, (2.0, 0.0, 1.0)),))
    sdf = document(
        model(scene, TextureStore(tmp_path, RIG.frame_camera, RIG.position), "scene", RIG.position)
    )
    maps = [found.text for found in ElementTree.fromstring(sdf).iter("albedo_map")]
    assert [(tmp_path / name).is_file() for name in maps] == [True] * 3
    assert "evil" not in sdf


@given(st.text("<>&\"'/]![ aë", min_size=1))
def test_any_value_stays_text(text):
    read = ElementTree.fromstring(document(element("model", name=text, uri=text)))[0]
    assert (read.get("name"), [(child.tag, child.text) for child in read]) == (text, [("uri", text)])


@pytest.mark.parametrize("shape", [(1, 1), (37, 301), (256, 256)])
def test_another_reader_finds_a_card_at_its_stated_place_in_the_dds_file(tmp_path, shape):
    picture = np.random.default_rng(0).integers(256, size=(*shape, 4), dtype=np.uint8)
    picture[..., 3] = 255
    Image.fromarray(picture).save(tmp_path / "card.png")
    texture = TextureStore(tmp_path, RIG.frame_camera, RIG.position).card(tmp_path / "card.png")
    with Image.open(tmp_path / texture.file) as image:
        stored = np.asarray(image)
    x, y = round(-texture.extent[0] * shape[1]), round(-texture.extent[1] * shape[0])
    assert np.array_equal(stored[y : y + shape[0], x : x + shape[1]], picture)
    assert stored[..., 3].sum() == 255 * shape[0] * shape[1]
