import pytest


@pytest.fixture(autouse=True)
def harmless(isolated, project, tmp_path, monkeypatch):
    """No shell line runs, no real program is on PATH, and the project ends at its own folder."""
    monkeypatch.setenv("DEVICE_DEBUGGER_ALLOW_SHELL", "false")
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))
    monkeypatch.chdir(project)
    (project / ".git").mkdir()
