"""The installed package, outside the checkout, with no compiler and no outside connection."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from gliomics.cohort.demo import write_demo
from gliomics.core.chain import STAGES
from gliomics.studies.registry import STUDIES

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

# Python loads this into every process. It records, and stops, any look-up of or connection to another machine.
GUARD = """
import os, sys

def guard(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "socket.sendto"):
        target = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        if isinstance(target, tuple) and target[0] not in (None, "localhost", "127.0.0.1", "::1"):
            with open(os.environ["OUTSIDE_LOG"], "a") as log:
                print(target[0], file=log)
            raise OSError("no outside connection")

sys.addaudithook(guard)
"""


class Installed:
    def __init__(self, folder, python):
        self.folder, self.bin, self.log = folder, folder / "venv/bin", folder / "outside.log"
        subprocess.run([UV, "venv", "--quiet", "--python", python, folder / "venv"], check=True)
        (folder / "sitecustomize.py").write_text(GUARD)
        # A bare PATH has no compiler, and without CI's variables the libraries report usage as they would for a user.
        self.environment = {name: value for name, value in os.environ.items() if "_THREADS" in name or "BLAS" in name}
        self.environment |= {
            "PATH": str(self.bin),
            "HOME": str(folder),
            "PYTHONPATH": str(folder),
            "OUTSIDE_LOG": str(self.log),
        }

    def without_compiler(self, *command):
        subprocess.run(command, cwd=self.folder, env=os.environ | {"CC": "false", "CXX": "false"}, check=True)

    def run(self, *command, cwd="."):
        done = subprocess.run(command, cwd=self.folder / cwd, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @contextmanager
    def serve(self, *command, cwd):
        port = free_port()
        server = subprocess.Popen([*command, "--port", str(port)], cwd=self.folder / cwd, env=self.environment)
        try:
            yield lambda path: fetch(f"http://127.0.0.1:{port}{path}", server)
        finally:
            for process in psutil.Process(server.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            server.kill()
            server.wait()


def free_port():
    """Below the range that the system hands out, which Kedro-Viz refuses."""
    first = 20_000 + os.getpid() % 1000 * 10
    for port in range(first, first + 10):
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("no free port")


def fetch(address, server):
    for _ in range(240):
        assert server.poll() is None, "the server stopped"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address, timeout=60) as reply:
                return reply.read().decode()
        except OSError:
            time.sleep(1)
    raise TimeoutError(address)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    folder = tmp_path_factory.mktemp("raw")
    write_demo(folder, patients=70, external_patients=20)
    return folder


def test_the_wheel_carries_the_third_party_notices(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith("THIRD_PARTY_NOTICES.md")]
        assert b"Copyright 2017 Harvard Medical School" in archive.read(name)


def use(user, raw, workspace, studies):
    """Every command of a first day, in a new workspace."""
    user.run("gliomics", "init", workspace)
    shutil.copytree(raw, user.folder / workspace / "data/01_raw", dirs_exist_ok=True)
    user.run("gliomics", "check", "demo", cwd=workspace)
    printed = user.run("kedro", "run", "--pipelines", ",".join(studies), "--params", "profile=quick", cwd=workspace)
    assert all(f"{study}/report.html" in printed for study in studies)
    with user.serve("mlflow", "ui", "--workers", "1", cwd=workspace) as get:
        experiments = json.loads(get("/api/2.0/mlflow/experiments/search?max_results=50"))["experiments"]
        assert {experiment["name"] for experiment in experiments} >= set(studies)
        get("/ajax-api/3.0/mlflow/ui-telemetry")
    assert not user.log.exists(), user.log.read_text()

    with user.serve("kedro", "viz", "run", "--no-browser", cwd=workspace) as get:
        graph = json.loads(get("/api/main"))
    assert graph["layers"] == ["raw", "feature", "model_input", "models", "reporting"]
    assert {f"{study}.{stage}" for study in STUDIES for stage in STAGES} <= set(graph["modular_pipelines"])
    user.log.unlink(missing_ok=True)  # Kedro-Viz looks for a newer release of itself, which the guard stopped


@pytest.mark.parametrize(("version", "studies"), [("3.11", ["habitats"]), ("3.13", list(STUDIES))])
def test_the_wheel_and_a_git_address_install_and_run(tmp_path, wheel, raw, version, studies):
    python = shutil.which(f"python{version}")
    if python is None or subprocess.run([python, "--version"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"python{version} is not on the PATH")
    user = Installed(tmp_path, python)
    # uv fetches the dependencies, as pip takes minutes over them.
    user.without_compiler(UV, "pip", "install", "--quiet", "--python", user.bin / "python", wheel, "pip")
    use(user, raw, "from_wheel", studies)

    user.without_compiler(user.bin / "pip", "uninstall", "--quiet", "--yes", "gliomics")
    assert not (user.bin / "gliomics").exists()
    user.without_compiler(user.bin / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}")
    use(user, raw, "from_git", ["lgg_pfs"])

    user.run(
        "python", "-c", "import sys\ntry: sys.audit('socket.getaddrinfo', 'elsewhere.invalid')\nexcept OSError: pass"
    )
    assert user.log.read_text() == "elsewhere.invalid\n"
