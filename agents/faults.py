"""Telling users where their own code went wrong."""

import traceback
from pathlib import Path

from floorsweep import core

_OUR_FOLDERS = (Path(__file__).parent, Path(core.__file__).parent)


def described(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's own code."""
    while error.__cause__ is not None and type(error.__cause__) is type(error):  # SimPy raises a copy
        error = error.__cause__
    text = f"{type(error).__name__}: {error}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    if frames:
        text += f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
    return text


def _is_users(filename: str) -> bool:
    if filename.startswith("<"):  # code without a file, which is the user's only if it was typed in
        return filename.startswith(("<stdin>", "<ipython-input", "<python-input"))
    if "site-packages" in filename:
        return False
    return not any(Path(filename).is_relative_to(folder) for folder in _OUR_FOLDERS)
