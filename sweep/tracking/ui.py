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
from floorsweep.sweep.tracking.sync import client_for, database_of, link, reason_of, without_password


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


def serve(uri: str, port: int, open_browser: bool) -> None:
    """MLflow's UI on loopback, until interrupted."""

    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    if uri == "off":
        raise InputError("there is nothing to show with --tracking off. Leave it out, or name a store.")
    if (database := database_of(uri)) and not database.exists():
        raise InputError(f"there is no {database}. Run a study in this folder first, or name a store with --tracking.")
    if not uri.startswith("http") and is_listening():
        raise InputError(f"port {port} is in use. Give another with --port.")
    address = link(uri, _latest_experiment(uri), port)
    server = None
    if not uri.startswith("http"):
        command = [
            sys.executable,
            "-m",
            "mlflow",
            "server",
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "--workers",
            "1",
            "--no-serve-artifacts",
        ]
        settings = {
            "MLFLOW_BACKEND_STORE_URI": uri,
            "MLFLOW_DEFAULT_ARTIFACT_ROOT": (database.parent if database else HOME.resolve())
            .joinpath("artifacts")
            .as_uri(),
        }
        server = subprocess.Popen(
            command,
            env=os.environ | settings,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while server and server.poll() is None and not is_listening():
            time.sleep(0.2)
        if server and server.poll() is not None:
            raise InputError(
                "MLflow's server did not start. Run `mlflow server --backend-store-uri "
                f"{without_password(uri)}` to see why."
            )
        print(f"MLflow is at {address}" + "\nPress Ctrl-C to stop it." * bool(server), flush=True)
        if open_browser:
            webbrowser.open(address)
        if server:
            server.wait()
    except KeyboardInterrupt:
        pass
    finally:
        if server and server.poll() is None:
            for process in (*psutil.Process(server.pid).children(recursive=True), server):
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
            server.wait()
