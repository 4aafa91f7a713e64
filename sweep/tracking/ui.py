"""`floorsweep ui`."""

import os
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress

import psutil

from floorsweep.core.errors import InputError
from floorsweep.sweep.storage.folder import HOME
from floorsweep.sweep.tracking.stores import OFF, client_for, database_of, is_server, link, reason_of, without_password

_LOOPBACK = "127.0.0.1"


def _latest_experiment(uri: str) -> str | None:
    try:
        client = client_for(uri)
        experiments = [experiment.experiment_id for experiment in client.search_experiments()]
        latest = client.search_runs(
            experiments, "tags.role = 'study'", max_results=1, order_by=["attributes.end_time DESC"]
        )
    except Exception as error:  # MLflow raises many kinds
        raise InputError(
            f"MLflow at {without_password(uri)} cannot be opened ({reason_of(error)}). Check --tracking."
        ) from None
    return str(latest[0].info.experiment_id) if latest else None


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0


def _start_server(uri: str, port: int) -> subprocess.Popen[bytes]:
    database = database_of(uri)
    home = database.parent if database else HOME.resolve()
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_DEFAULT_ARTIFACT_ROOT": (home / "artifacts").as_uri()}
    options = ["--host", _LOOPBACK, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    return subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *options],
        env=os.environ | settings,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _await_server(server: subprocess.Popen[bytes], uri: str, port: int) -> None:
    while server.poll() is None and not _is_listening(port):
        time.sleep(0.2)
    if server.poll() is not None:
        command = f"mlflow server --backend-store-uri {without_password(uri)}"
        raise InputError(f"MLflow's server did not start. Run `{command}` to see why.")


def _stop_server(server: subprocess.Popen[bytes]) -> None:
    if server.poll() is not None:
        return
    for process in (*psutil.Process(server.pid).children(recursive=True), server):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    server.wait()


def _serve_locally(uri: str, port: int, open_browser: bool) -> None:
    database = database_of(uri)
    if database and not database.exists():
        raise InputError(f"there is no {database}. Run a study in this folder first, or name a store with --tracking.")
    if _is_listening(port):
        raise InputError(f"port {port} is in use. Give another with --port.")
    address = link(uri, _latest_experiment(uri), port)
    server = _start_server(uri, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            _await_server(server, uri, port)
            print(f"MLflow is at {address}\nPress Ctrl-C to stop it.", flush=True)
            if open_browser:
                webbrowser.open(address)
            server.wait()
    finally:
        _stop_server(server)


def serve(uri: str, port: int, open_browser: bool) -> None:
    """MLflow's UI on loopback, until interrupted. A store that is a server has a UI already."""
    if uri == OFF:
        raise InputError("there is nothing to show with --tracking off. Leave it out, or name a store.")
    if not is_server(uri):
        _serve_locally(uri, port, open_browser)
        return
    address = link(uri, _latest_experiment(uri))
    print(f"MLflow is at {address}", flush=True)
    if open_browser:
        webbrowser.open(address)
