"""Running and measuring emostream's commands."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

COMMAND = (sys.executable, "-m", "emostream")


def free_address() -> str:
    """Return a loopback address that nothing is using."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def measured(*arguments: str | Path, cwd: Path | None = None) -> tuple[float, float]:
    """Run a command, and return its seconds and the peak megabytes of its largest process."""
    began, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([*COMMAND, *arguments], cwd=cwd, **quiet) as process:
        for turn in range(sys.maxsize):
            if process.poll() is not None:
                break
            try:
                for each in (process, *process.children()) if turn % 25 == 24 else ():
                    peak = max(peak, each.memory_info().rss)
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"emostream {arguments[0]} failed")
    return time.perf_counter() - began, peak / 1e6
