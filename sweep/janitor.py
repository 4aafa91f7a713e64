"""A script that ends what is left of one private Ray, and deletes its folder, when its own input closes.

That happens however the driver ends. Ray's agents would otherwise outlive a killed driver by a minute.
"""

import shutil
import sys
from contextlib import suppress

import psutil


def clean_up(home: str) -> None:
    """Only that Ray's processes have its private folder in their environment."""
    for _ in range(3):  # one may have been starting another
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("RAY_TMPDIR") == home:
                    process.kill()
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    clean_up(sys.argv[1])
