"""Starting a private Ray on this machine, or joining a cluster."""

import logging
import os
import secrets
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from floorsweep.core.errors import InputError

_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set these environment variables meanwhile."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextmanager
def private_home() -> Iterator[dict[str, str]]:
    """The environment in which Ray's own processes listen on loopback only, and contact nobody.

    Ray asks three clouds' metadata addresses where it runs, even with usage statistics off, unless the home folder
    holds a cluster file. Its sockets' paths must also stay short.
    """
    parent = "/tmp" if os.name == "posix" else None
    with tempfile.TemporaryDirectory(prefix="fs", dir=parent, ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        own = {"HOME": home, "USERPROFILE": home, "RAY_TMPDIR": home, "PYTHONUSERBASE": site.getuserbase()}
        yield {**_ALWAYS, **_ONE_THREAD, **own, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def _start_janitor(home: str) -> subprocess.Popen[bytes]:
    script = Path(__file__).with_name("janitor.py")
    return subprocess.Popen(
        [sys.executable, "-P", str(script), home, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _start_private(stack: ExitStack, workers: int | None) -> None:
    settings = stack.enter_context(private_home())
    stack.enter_context(_start_janitor(settings["RAY_TMPDIR"]))
    if "RAY_AUTH_TOKEN" not in os.environ:  # Ray reads it once per process, so it stays for any later start
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    with environment({**settings, "RAY_AUTH_MODE": "token"}):
        import ray
        from ray._private import ray_constants

        was = ray_constants.ENABLE_RAY_CLUSTER
        ray_constants.ENABLE_RAY_CLUSTER = False  # in case the caller has imported Ray before
        stack.callback(setattr, ray_constants, "ENABLE_RAY_CLUSTER", was)
        stack.callback(ray.shutdown)
        ray.init(
            "local",
            num_cpus=workers,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            object_store_memory=400_000_000,
        )


def _join(stack: ExitStack, address: str) -> None:
    with environment(_ALWAYS):
        import ray

        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise InputError(
                f"--cluster {address}: {str(error).strip()}\nCheck the address and the token, and that Ray and Python "
                "have the same versions here as on the cluster."
            ) from None
        stack.callback(ray.shutdown)


def is_running() -> bool:
    """Whether this process is already connected to a Ray. Asking does not import it."""
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def connected(address: str | None, workers: int | None) -> Iterator[bool]:
    """Yields whether the Ray is a private one. One that the caller has started is used as it is, and left running."""
    with ExitStack() as stack:
        if is_running():
            yield False
        elif address:
            _join(stack, address)
            yield False
        else:
            _start_private(stack, workers)
            yield True
