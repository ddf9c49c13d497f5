"""The worker's Docker image, tagged by a digest of all that goes into it, so that it is never stale."""

import hashlib
import io
import os
import re
import sys
import tarfile
import threading
from importlib import metadata
from urllib.request import getproxies

import docker
from docker.errors import APIError, BuildError, DockerException, ImageNotFound

from ocelot.simulation.version import PACKAGES, ROOT
from ocelot_data.errors import InputError

REPOSITORY = "ocelot-worker"
_NOT_CODE = (".pyc", ".toml")
_DOCKERFILE, _REQUIREMENTS = "infra/worker.Dockerfile", "infra/worker-requirements.txt"
_one_build = threading.Lock()


def ensure_image(client: docker.DockerClient) -> str:
    """The tag of the image for this code. A first build takes minutes; after a code change, seconds."""
    context, arguments = build_context(), build_arguments()
    tag = image_tag(context, arguments)
    with _one_build:
        try:
            client.images.get(tag)
        except ImageNotFound:
            _build(client, tag, context, arguments)
    return tag


def image_tag(context: bytes, arguments: dict[str, str]) -> str:
    return f"{REPOSITORY}:{hashlib.sha256(context + repr(arguments).encode()).hexdigest()[:16]}"


def build_context() -> bytes:
    """A tar file that depends on the files' names and contents alone, and that any user may read."""
    files = {name: ROOT / name for name in (_DOCKERFILE, "infra/environment.yml")}
    files["ocelot/__init__.py"] = ROOT / "__init__.py"
    for package, folder in PACKAGES.items():
        home = package if package == "ocelot_data" else f"ocelot/{package}"
        code = (path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix not in _NOT_CODE)
        files |= {f"{home}/{path.relative_to(folder).as_posix()}": path for path in code}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, path in sorted(files.items()):
            content, entry = path.read_bytes(), tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def build_arguments() -> dict[str, str]:
    wanted = re.findall(r"^(([\w.-]+)\S*)", (ROOT / _REQUIREMENTS).read_text("utf-8"), re.MULTILINE)
    arguments = {
        "PYTHON": f"{sys.version_info.major}.{sys.version_info.minor}",
        "REQUIREMENTS": " ".join(_pinned(*requirement) for requirement in wanted),
    }
    if base := os.environ.get("OCELOT_BASE_IMAGE"):
        arguments["BASE_IMAGE"] = base
    return arguments


def _pinned(requirement: str, name: str) -> str:
    try:
        return f"{name}=={metadata.version(name)}"
    except metadata.PackageNotFoundError:
        return requirement


def _build(client: docker.DockerClient, tag: str, context: bytes, arguments: dict[str, str]) -> None:
    try:
        client.images.build(
            fileobj=io.BytesIO(context),
            custom_context=True,
            dockerfile=_DOCKERFILE,
            buildargs=arguments | {f"{scheme}_proxy": address for scheme, address in getproxies().items()},
            tag=tag,
            network_mode="host",
            forcerm=True,
        )
    except (BuildError, APIError) as error:
        output = "".join(entry.get("stream", "") for entry in getattr(error, "build_log", ()))
        errors = [line for line in re.sub(r"\x1b\[\d*m", "", output).splitlines() if "error" in line.lower()]
        cause = " ".join(" ".join([*errors[-2:], str(error)[:200]]).split())
        raise InputError(
            f"cannot build the worker image ({cause}); the build needs the network and a base image "
            "with micromamba, which OCELOT_BASE_IMAGE may name"
        ) from error


def main() -> None:
    """`make sim-build`. The tag `latest` is for people and Compose; runs never use it."""
    try:
        client = docker.from_env()
        tag = ensure_image(client)
        client.images.get(tag).tag(REPOSITORY, "latest")
    except InputError as error:
        sys.exit(str(error))
    except DockerException as error:
        sys.exit(f"cannot reach Docker ({error}); start it, or use `make sim-env`")
    print(tag)


if __name__ == "__main__":
    main()
