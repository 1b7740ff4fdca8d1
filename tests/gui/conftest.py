import shutil

import pytest
from desktop import Display, Window


@pytest.fixture(scope="session")
def display():
    for tool in ("Xvfb", "xdotool", "import"):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    server = Display()
    yield server
    server.close()


@pytest.fixture
def view(ckeprof, display):
    """Opens a window, which must still be running and must not have complained at the end."""
    if not (ckeprof.build / "bin" / "ckeprof-view").exists():
        pytest.skip("built without GTK")
    windows = []

    def open_window(*arguments, screen=display, **environment):
        windows.append(Window(ckeprof.path, screen, ckeprof.folder, *arguments, **environment))
        windows[-1].move((640, 5))
        return windows[-1]

    yield open_window
    for window in windows:
        status = window.close()
        output = "".join(window.output)
        assert status == 0, output
        assert "Pango-" not in output and "markup" not in output, output


@pytest.fixture
def show(view, tmp_path):
    """Opens a made-up trace, and waits for its findings."""

    def show_trace(maker, *arguments, **environment):
        window = view(maker.save(tmp_path / "app.ckeprof"), *arguments, **environment)
        window.wait_for_timeline()
        return window

    return show_trace
