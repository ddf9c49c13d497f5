"""A clone of this project in a test's folder, and what users do to one."""

import os
import shutil
import subprocess

from tests.support.terminal import ROOT, digests

CONFIG = """[core]
    analytics = False
    check_update = False
    autostage = True
    remote = local
['remote "local"']
    url = ~/.local/share/ocelot/store
"""
"""As the project ships it. A `make dataset` in this checkout has changed the one here."""


def set_params(folder, episodes, seed=0):
    """As an editor on Windows saves it."""
    text = f'episodes: "{episodes}"\r\nseconds: 1\r\nframes: jpeg\r\nseed: {seed}\r\n'
    (folder / "params.yaml").write_bytes(text.encode("utf-8-sig"))


def copy_project(folder):
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in listed.splitlines():
        if os.path.lexists(ROOT / name) and not name.startswith(("dvc.lock", "dataset-")):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)


def make_checkout(terminal):
    copy_project(terminal.folder)
    (terminal.folder / ".dvc/config").write_text(CONFIG)
    set_params(terminal.folder, 6)
    terminal.env["PYTHONPATH"] = str(terminal.folder / "src")
    terminal.run("sh -c 'git init -q && git add . && git commit -qm start'")
    return terminal


def change_the_code(folder):
    """Every frame gets ten levels brighter."""
    path = folder / "simulation/following/world/sensor.py"
    code = path.read_text()
    assert "(sensor.brightness" in code
    path.write_text(code.replace("(sensor.brightness", "(sensor.brightness + 10"))


def damage(path):
    """Overwrite 4 KB in place, as root can."""
    mode = path.stat().st_mode
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(os.urandom(4096))
    path.chmod(mode)


def largest_object(folder):
    return max(folder.glob("**/files/md5/*/[!.]*"), key=lambda path: path.stat().st_size)


def pulled(terminal, options="", project=None):
    """The digests of the dataset's files in a fresh clone, once all is committed."""
    clone = terminal.home / "clone"
    terminal.run(
        f"sh -c 'git add -A && git commit -qm data --allow-empty && git clone -q . {clone}'", cwd=project
    )
    try:
        terminal.run(f"dvc pull {options}", cwd=clone)
        return digests(clone / "dataset", "**/*")
    finally:
        shutil.rmtree(clone)
