"""Drives the real window on a private X server, with real key and mouse events.

What the window shows comes back through the state that it logs after every frame."""

import io
import json
import os
import subprocess
import threading
import time

from PIL import Image

PATIENCE_SECONDS = 90


class Display:
    def __init__(self, width=1280, height=720):
        self.server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
            + ["-screen", "0", f"{width}x{height}x24"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.name = ":" + self.server.stdout.readline().strip()
        assert self.name != ":", "Xvfb did not start"

    def close(self):
        self.server.terminate()
        self.server.communicate()


class Window:
    """`ckeprof view`, with a home folder of its own. GTK's criticals end it."""

    def __init__(self, program, display, folder, *arguments, **environment):
        self.environment = {
            **{key: value for key, value in os.environ.items() if not key.startswith("XDG_")},
            "DISPLAY": display.name,
            "HOME": str(folder),
            "GDK_BACKEND": "x11",
            "G_DEBUG": "fatal-criticals",
            "G_MESSAGES_DEBUG": "ckeprof",
            "GSETTINGS_BACKEND": "memory",
            "GIO_USE_VFS": "local",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            # GTK's dialogs leak, with stacks too short to suppress.
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
            "NO_AT_BRIDGE": "1",
            "LC_ALL": "C.UTF-8",
            **environment,
        }
        self.scale = int(environment.get("GDK_SCALE", 1))
        self.state = {"texts": [], "rows": [], "explaining": False}
        self.output = []
        self.process = subprocess.Popen(
            [program, "view", *map(str, arguments)],
            cwd=folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        for line in self.process.stdout:
            _, found, state = line.partition(": state {")
            if found:
                self.state = json.loads("{" + state)
            elif line.strip():
                self.output.append(line)

    def wait(self, condition):
        """Returns the condition's first true value."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            assert self.process.poll() is None, "".join(self.output)
            assert time.monotonic() < deadline, f"{self.texts} {self.view} {self.rows}"
            time.sleep(0.01)
        return value

    def wait_for_timeline(self):
        self.wait(lambda: self.view and not self.state["explaining"])
        self.wait(lambda: self.rows or not self.find("Kernels", whole=True))

    @property
    def texts(self):
        return [label["text"] for label in self.state["texts"]]

    @property
    def rows(self):
        return self.state["rows"]

    @property
    def view(self):
        """The time in view, in milliseconds."""
        return [time_ns / 1e6 for time_ns in self.state.get("view_ns", [])]

    @property
    def lanes(self):
        lanes = self.state.get("lanes", [])
        return {lane["label"]: lane["y"] for lane in lanes if not lane["estimate"]}

    @property
    def selected(self):
        """The selected time, in milliseconds."""
        return [time_ns / 1e6 for time_ns in self.state["range_ns"]]

    @property
    def item(self):
        """The time of the selected item, likewise."""
        return [time_ns / 1e6 for time_ns in self.state.get("item_ns", [])]

    @property
    def ledgers(self):
        """Each bar's lines of 0.1 ms or more, to that precision."""
        return [
            {line: round(ns / 1e6, 1) for line, ns in bar.items() if ns >= 1e5}
            for bar in self.state["ledgers"]
        ]

    def column(self, title):
        return [row.get(title) for row in self.rows]

    def find(self, text, whole=False, last=False):
        """The place of the topmost label with the text or, with `last`, of the lowest. A tuple of
        texts must all be in one label."""
        parts = text if isinstance(text, tuple) else [text]
        places = [
            (label["x"], label["y"])
            for label in self.state["texts"]
            if label["text"] == text or (not whole and all(part in label["text"] for part in parts))
        ]
        return (max if last else min)(places, key=lambda place: place[1], default=None)

    def shows(self, text, whole=False, last=False):
        """Waits for a text, and returns its place."""
        return self.wait(lambda: self.find(text, whole, last))

    def shows_still(self, text):
        """The same for a text in something that slides into place."""
        place = None
        while place != (place := self.shows(text, whole=True)):
            time.sleep(0.3)
        return place

    def type_file(self, button, path):
        """Types a name into the file dialog, which is known by one of its buttons."""
        self.move(self.shows(button, whole=True))
        self.key("ctrl+a" if button == "Save" else "ctrl+l")
        self.type(path.name)
        self.shows(path.name, whole=True)

    def accept_file(self, condition):
        """GTK ignores Enter until it has looked the typed name up."""

        def try_to_accept():
            self.key("Return")
            time.sleep(0.3)
            return condition()

        self.wait(try_to_accept)

    def choose_file(self, button, path):
        self.type_file(button, path)
        self.accept_file(lambda: self.state["dialogs"] == 0)
        self.leave_dialog()

    def leave_dialog(self):
        """A dialog takes all input until it is gone, which is some time after it was told to go."""
        self.wait(lambda: self.state["dialogs"] == 0)
        self.move((640, 5))

    def place(self, lane, time_ms, depth=0.5):
        left, right = self.state["plot_x"]
        start, end = self.view
        top, bottom = self.lanes[lane]
        x = left + (time_ms - start) / (end - start) * (right - left)
        return x, top + depth * (bottom - top)

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)

    def move(self, place):
        self.xdotool("mousemove", *(int(value * self.scale) for value in place))

    def hover(self, place):
        """A tooltip needs the pointer to move."""
        self.move(place)
        self.move((place[0] + 1, place[1]))

    def pixel(self, place):
        return self.screenshot().getpixel(tuple(int(value) for value in place))

    def click(self, place, times=1):
        self.move(place)
        self.xdotool("click", "--repeat", times, "--delay", 20, 1)

    def drag(self, start, end):
        self.move(start)
        self.xdotool("mousedown", 1)
        self.move(end)
        self.xdotool("mouseup", 1)

    def key(self, *keys):
        self.xdotool("key", *keys)

    def go_to_table(self):
        """F6 stops at the side panel on the way, if that has anything to press."""

        def try_f6():
            self.key("F6")
            time.sleep(0.3)
            return self.state["in_table"]

        self.wait(try_f6)

    def type(self, text):
        self.xdotool("type", "--", text)

    def screenshot(self):
        command = ["import", "-silent", "-window", "root", "-depth", "8", "ppm:-"]
        image = subprocess.run(command, env=self.environment, capture_output=True, check=True)
        return Image.open(io.BytesIO(image.stdout))

    def close(self):
        """Returns its exit status, or 0 when it was still running."""
        if self.process.stdout.closed:
            return self.status
        self.status = self.process.poll() or 0
        self.process.terminate()
        self.process.wait()
        self.reader.join()
        self.process.stdout.close()
        return self.status
