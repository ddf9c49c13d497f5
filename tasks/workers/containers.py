"""A worker as a Docker container."""

import os
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.types import DeviceRequest, Mount

from ocelot.simulation.cache import cache_folder
from ocelot.simulation.worker.job import Job
from ocelot.tasks.workers.processes import environment, python_arguments
from ocelot_data.errors import InputError

RUN_LABEL = "ocelot.run"


def connect() -> docker.DockerClient:
    try:
        client = docker.from_env()
        client.ping()
    except (DockerException, OSError) as error:
        raise InputError(
            "Docker does not answer; start it and join the `docker` group, or use --runner process"
        ) from error
    return client


def remove_all(run: str) -> None:
    """Remove every container of this run."""
    for container in connect().containers.list(
        all=True, filters={"label": f"{RUN_LABEL}={run}"}, sparse=True
    ):
        with suppress(APIError):
            container.remove(force=True)


def _mounts(job: Job) -> list[Mount]:
    """Folders keep their paths, so that the job reads the same inside. Only the work folder is writable."""
    readable = {*job.settings.libraries, *job.settings.open_task().inputs()}
    if job.settings.runs_user_code:
        readable.add(Path.cwd())
    return [
        Mount(str(path), str(path), "bind", path in readable) for path in (*readable, job.lifeline.parent)
    ]


def _user(client: docker.DockerClient) -> str:
    """The `uid:gid` inside a container that corresponds to the current user outside it."""
    engine = client.info()
    rootless = any("name=rootless" in option for option in engine.get("SecurityOptions") or ())
    # Both map the container's root to the user. Docker Desktop under WSL has another kernel, and does not.
    if rootless or "linuxkit" in engine.get("KernelVersion", ""):
        return "0:0"
    return f"{os.getuid()}:{os.getgid()}"


class ContainerWorker:
    def __init__(self, job: Job, image: str, run: str, memory_gb: float, gpu: bool) -> None:
        self._memory_gb = memory_gb
        name = f"ocelot-{uuid.uuid4().hex[:16]}"
        variables = {"HOME": "/tmp", "GZ_PARTITION": name, "OCELOT_CACHE": str(cache_folder())}
        # OpenBLAS must choose the same routines as outside, or the episodes' bytes could differ.
        variables |= {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
        variables |= job.settings.open_task().variables()
        client = connect()
        self._container = client.containers.create(
            image,
            ["python", *python_arguments(job)],
            name=name,
            labels={RUN_LABEL: run},
            environment=variables | environment(job) | ({"OCELOT_GPU": "1"} if gpu else {}),
            mounts=_mounts(job),
            working_dir=str(Path.cwd()),
            user=_user(client),
            stdin_open=True,
            network_mode="none",
            mem_limit=int(memory_gb * 2**30),
            memswap_limit=int(memory_gb * 2**30),
            cap_drop=["NET_RAW"],
            device_requests=[DeviceRequest(count=-1, capabilities=[["gpu", "graphics"]])] if gpu else [],
            init=True,
            auto_remove=True,
        )
        self._input = None
        try:
            # Docker closes the worker's standard input once this connection ends.
            self._input = self._container.attach_socket(params={"stdin": 1, "stream": 1})
            self._output = self._container.attach(stream=True)
            self._container.start()
        except APIError as error:
            self.stop()
            advice = "install the NVIDIA Container Toolkit or drop --gpu" if gpu else "check Docker's own log"
            raise InputError(f"Docker cannot start a worker ({error.explanation}); {advice}") from error

    def lines(self) -> Iterator[bytes]:
        pending = b""
        for chunk in self._output:
            *whole, pending = (pending + chunk).split(b"\n")
            yield from whole

    def stop(self) -> str:
        with suppress(APIError):  # Docker is already removing it.
            self._container.remove(force=True)
        if self._input:
            self._input.close()
        with suppress(NotFound):
            self._container.wait(condition="removed")
        return f"container ended: it was killed, or needed more than its {self._memory_gb:g} GB (memory_gb)"
