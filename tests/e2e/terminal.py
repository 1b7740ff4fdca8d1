"""Runs ckeprof with a terminal as its standard output."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from contextlib import suppress


def on_terminal(ckeprof, columns, *arguments):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {**os.environ, "NO_COLOR": "1"}
    text = b""
    with subprocess.Popen(
        [ckeprof.path, *arguments], stdout=theirs, env=environment, cwd=ckeprof.folder
    ):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                text += chunk
    os.close(ours)
    return text.decode()
