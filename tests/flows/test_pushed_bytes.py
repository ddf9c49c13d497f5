"""What is pushed is what passed the gates, goes where it should, and holds nothing else."""

import hashlib
import shutil

import pytest

from ocelot.simulation.following.assets import builtin_folder
from tests.support.checkout import damage, largest_object, pulled
from tests.support.terminal import digests

pytestmark = pytest.mark.real
COLLECT = "ocelot collect --episodes 3 --seconds 1 --frames jpeg --workers 1"


def sound(store):
    objects = list(store.glob("**/files/md5/*/*"))
    return objects and all(hashlib.md5(p.read_bytes()).hexdigest() == p.parent.name + p.stem for p in objects)


@pytest.mark.parametrize("links", [False, True])
def test_an_episode_that_was_damaged_and_made_again_is_pushed_sound(served, links):
    if links:
        served.run("sh -c 'git init -q && dvc init -q && dvc config cache.type hardlink,copy'")
    served.run(COLLECT)
    episode, good = served.folder / "dataset/episodes/ep_000001.h5", digests(served.folder / "dataset")
    assert episode.stat().st_nlink == 1 + links
    damage(episode)
    episode.unlink()
    served.run(f"dvc remote add new {served.home}/new")
    assert "(1 new)" in served.run(f"{COLLECT} --remote new")
    assert good == digests(served.folder / "dataset") and good.items() < pulled(served, "-r new").items()


def test_a_damaged_remote_is_mended_by_collect_and_by_verify(served):
    served.run(COLLECT)
    damage(largest_object(served.store))
    assert "(1 files sent)" in served.run(COLLECT) and sound(served.store)
    assert "(0 files sent)" in served.run(COLLECT)

    for store in served.store, served.folder / ".dvc":
        damage(largest_object(store))
    assert "1 mended" in served.run("ocelot verify dataset")
    assert sound(served.store) and sound(served.folder / ".dvc")

    for store in served.store, served.folder / ".dvc":
        damage(largest_object(store))
    shutil.rmtree(served.folder / "dataset")
    assert "lost: episodes/ep_" in served.run("ocelot verify dataset", 1)


def test_a_library_is_pushed_only_once_the_user_tracks_it_and_stays_editable(served):
    library = shutil.copytree(builtin_folder(), served.folder / "family")
    (served.folder / ".gitignore").write_text("/family\n")
    assert "is not pushed" in served.run(f"{COLLECT} --assets family")
    private = set(digests(library, "**/*").values())
    assert not private & set(digests(served.store, "**/*").values())

    served.run("sh -c 'dvc config cache.type hardlink,copy && dvc add -q family'")
    assert "is pushed too" in served.run(f"{COLLECT} --assets family")
    assert private <= set(digests(served.store, "**/*").values())
    for edited in library / "library.json", served.folder / "dataset/train.txt":
        assert edited.stat().st_mode & 0o200
        edited.write_text("edited")
    assert sound(served.folder / ".dvc")


def test_files_that_users_edit_are_no_links_into_the_cache(served):
    served.run(COLLECT)
    for path in served.folder / "dataset/metadata.json", served.folder / "dataset/episodes/ep_000000.h5":
        path.chmod(0o644)
        path.write_text("edited")
    assert sound(served.folder / ".dvc")


def test_garbage_collection_in_one_project_leaves_another_s_backup(served):
    other = served.home / "other"
    other.mkdir()
    served.run(COLLECT)
    served.run(f"{COLLECT} --seed 1", cwd=other)
    served.run("sh -c 'git commit -qm data && dvc gc --all-commits --cloud --force'")
    assert pulled(served, project=other) == digests(other / "dataset", "**/*")


def test_versions_in_the_store_that_all_projects_shared_still_pull(served):
    (notes := served.folder / "notes").mkdir()
    (notes / "a.txt").write_text("pushed long ago")
    served.run(
        """sh -c 'git init -q && dvc init -q && dvc remote add -d local "~/.local/share/ocelot/store" && """
        "dvc add -q notes && dvc push -q && git add . && git commit -qm old && rm -r notes .dvc/cache'"
    )
    shared = digests(served.store / "store", "**/*")
    served.run(COLLECT)
    assert digests(served.store / "store", "**/*") == shared
    served.run("git commit -qam new")
    for revision in "HEAD", "HEAD~":
        clone = served.home / revision
        served.run(f"git clone -q . {clone}")
        served.run(f"sh -c 'git checkout -q {revision} && dvc pull'", cwd=clone)
        assert (clone / "notes/a.txt").read_text() == "pushed long ago"


@pytest.mark.parametrize(
    ("setup", "flags", "cause"),
    [
        ("echo *.h5 > .dvcignore", "", ".dvcignore"),
        ("echo data/ > .gitignore", "--output data/set", "Git ignores"),
        ("dvc stage add -q -n mine -o dataset python make.py", "", "stage `mine`"),
        ("dvc stage add -q -n mine -o dataset ocelot collect --seed 5", "", "stage `mine`"),
        ("mkdir data && touch data/a && dvc add -q data", "--output data/set", "overlaps"),
    ],
)
def test_what_could_not_be_versioned_is_refused_before_the_run(served, setup, flags, cause):
    served.run(f"sh -c 'git init -q && dvc init -q && {setup}'")
    assert cause in served.refused(f"{COLLECT} {flags}")
    assert not list(served.folder.glob("**/*.h5"))


def test_one_ignored_episode_stops_the_push(served):
    (served.folder / ".dvcignore").write_text("ep_000002.h5\n")
    assert "ep_000002.h5 out of the version" in served.refused(COLLECT)
    assert not (served.folder / "dataset.dvc").exists()


def test_a_link_to_a_data_disk_is_not_said_to_be_in_git(served):
    (served.home / "disk/set").mkdir(parents=True)
    (served.folder / "dataset").symlink_to(served.home / "disk/set")
    served.run("git init -q")
    output = served.run(COLLECT)
    assert "Pushed" in output and "Commit" not in output and f"Keep {served.home}/disk/set.dvc" in output


def test_a_home_folder_that_is_a_repository_of_dotfiles_is_left_alone(served):
    (project := served.home / "robot").mkdir()
    served.run("git init -q", cwd=served.home)
    assert "Pushed" in served.run(COLLECT, cwd=project) and (project / ".dvc").is_dir()
    assert "home folder" in served.run(COLLECT, 2, cwd=served.home)
    assert served.run("git ls-files", cwd=served.home) == "" and not (served.home / ".dvc").exists()
