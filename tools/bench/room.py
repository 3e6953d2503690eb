"""A virtual microphone, for benchmarks and tests."""

import os
import subprocess
import time
from pathlib import Path
from typing import Self


class Room:
    """A private PulseAudio server. What is played into it, PortAudio's device "pulse" hears."""

    def __init__(self, folder: str) -> None:
        self._socket = f"{folder}/s"
        private = {
            "XDG_RUNTIME_DIR": folder,
            "HOME": folder,
            "PULSE_SERVER": f"unix:{self._socket}",
        }
        self.env = os.environ | private

    def plug_in(self) -> None:
        """Start the server, and wait until it answers."""
        modules = (
            "module-null-sink sink_name=room rate=48000 norewinds=1",
            f"module-native-protocol-unix socket={self._socket} auth-anonymous=1",
        )
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--disable-shm=yes"]
        command = ["pulseaudio", *options, "--use-pid-file=no", *(f"--load={m}" for m in modules)]
        self._server = subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL)
        choose = ["pactl", "set-default-source", "room.monitor"]
        while subprocess.run(choose, env=self.env, capture_output=True, check=False).returncode:
            if self._server.poll() is not None:
                raise RuntimeError("PulseAudio did not start")
            time.sleep(0.05)

    def unplug(self) -> None:
        """Kill the server."""
        self._server.kill()
        self._server.wait()

    def play(self, path: Path) -> subprocess.Popen[bytes]:
        """Start playing a WAV file."""
        return subprocess.Popen(["paplay", "--latency-msec=100", "-d", "room", path], env=self.env)

    def __enter__(self) -> Self:
        self.plug_in()
        return self

    def __exit__(self, *exception: object) -> None:
        self.unplug()
