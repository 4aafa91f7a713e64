"""A script that ends what is left of one private Ray, and deletes its folder, when its own input closes.

That happens however the driver ends. Ray's agents would otherwise outlive a killed driver by a minute.
"""

import shutil
import sys
import threading
from contextlib import suppress

import psutil


def family(home: str, driver: int) -> set[psutil.Process]:
    """The processes with that Ray's private folder in their environment, and their children, which may rename
    themselves and so lose it."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != driver and process.environ().get("RAY_TMPDIR") == home:
                found |= {process, *process.children(recursive=True)}
    return found


def watch(home: str, driver: int) -> None:
    """Keep track of Ray's processes until the input closes, and then end them."""
    listener = threading.Thread(target=sys.stdin.read)
    listener.start()
    known: set[psutil.Process] = set()
    pause = 0.2  # seconds
    while listener.is_alive():
        listener.join(pause)
        known |= family(home, driver)
        pause = min(1.1 * pause, 5)
    for process in known:
        with suppress(psutil.Error):
            process.kill()  # psutil checks that the id is still that process's
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    watch(sys.argv[1], int(sys.argv[2]))
