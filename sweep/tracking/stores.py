"""MLflow's stores: which one is meant, how to open it, and how to speak of it."""

import logging
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from filelock import FileLock

from floorsweep.core.errors import InputError, shown
from floorsweep.sweep.storage.folder import HOME

if TYPE_CHECKING:
    from mlflow import MlflowClient

OFF = "off"  # in place of a store's URI
PORT = 5000
VIEW = "floorsweep"  # the name of the saved choice of columns
_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
_IMPATIENT = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
}


def store_uri(tracking: str | bool | None) -> str:
    """The URI of the store that is meant, or OFF. None and True mean the default store."""
    option = "--tracking"
    if tracking is None or tracking is True:
        option = "MLFLOW_TRACKING_URI"
        tracking = os.environ.get(option) or f"sqlite:///{(HOME / 'mlflow.db').as_posix()}"
    if tracking is False or str(tracking).casefold() == OFF:
        return OFF
    if not isinstance(tracking, str) or not re.match(r"[a-z][\w+]+:|databricks", tracking):
        given = shown(without_password(str(tracking)))
        raise InputError(f"{option} {given} is not a store. Give `off`, sqlite:///FILE.db or http://HOST:PORT.")
    if path := database_of(tracking):
        return f"sqlite:///{path.as_posix()}"
    return tracking


def without_password(uri: str) -> str:
    return re.sub(r"(?<=://)[^/@]*@", "", uri)


def reason_of(error: Exception) -> str:
    """The start of its message."""
    message = str(error).strip() or type(error).__name__
    return without_password(message).splitlines()[0][:160]


def failure_text(uri: str, error: Exception) -> str:
    return f"MLflow at {without_password(uri)} was not filled ({reason_of(error)})"


def is_server(uri: str) -> bool:
    return uri.startswith("http")


def link(uri: str, experiment: str | None, port: int = PORT) -> str:
    """It opens on the table of runs; MLflow's own default is its GenAI view."""
    server = without_password(uri).rstrip("/") if is_server(uri) else f"http://127.0.0.1:{port}"
    if not experiment:
        return f"{server}/#/experiments?workflowType=machine_learning"
    return f"{server}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"


def client_for(uri: str) -> "MlflowClient":
    """A local store is created if it is not there."""
    os.environ.update(_QUIET)
    for name, value in _IMPATIENT.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    for name in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)
    if path := database_of(uri):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                _create(path)
    return MlflowClient(uri)


def database_of(uri: str) -> Path | None:
    """The file of a local store."""
    if not uri.startswith("sqlite:///"):
        return None
    return Path(uri.removeprefix("sqlite:///")).resolve()


def _create(path: Path) -> None:
    """Under another name first: a database whose migrations were cut short cannot be opened again."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    draft = path.with_name(f".{path.name}.{os.getpid()}")
    store = cast(Any, SqlAlchemyStore)(f"sqlite:///{draft.as_posix()}", (path.parent / "artifacts").as_uri())
    store.engine.dispose()
    draft.replace(path)
