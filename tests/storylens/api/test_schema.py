"""Schemathesis, against a server that has no model and can connect to nothing."""

import os
import re
import socket
import subprocess
import sys

import pytest
from django.core.management import call_command

from generation.backends import registry
from storylens import presets
from studies.api.base import Throttle
from tests.processes import ROOT
from tests.storylens.api.conftest import PILOT, work_off

# Every check is on. The project's schemathesis.toml names the operations that may refuse what fits the schema, and why.
CONFIG = """
seed = 1
request-timeout = 120
[generation]
database = "none"
max-examples = 3
[parameters]
"path.study" = "pilot"
"path.task" = "rating"
"path.analysis" = "gender-gap"
"path.name" = "gap"
"path.run" = {run}
"path.token" = {token}
"query.confirm" = "not-its-name"
"""
PHASES = os.environ.get("SCHEMATHESIS_PHASES", "examples,fuzzing,stateful")
"""The phase `coverage` takes longer than these together. Add it after changing a route."""


@pytest.fixture
def sealed(monkeypatch, tmp_path):
    """Schemathesis sends back what it has read, so the presets give way to files that name no model."""
    for name in presets.preset_names():
        (tmp_path / f"{name}{presets.SUFFIX}").write_text(PILOT)
    monkeypatch.setattr(presets, "FOLDER", tmp_path)
    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        raise OSError("this server connects to nothing, and loads no model")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(registry, "backend_class", refuse)
    monkeypatch.setattr(registry, "models_forbidden", refuse)  # asked before any model is loaded
    monkeypatch.setattr(Throttle, "THROTTLE_RATES", {"user": None})
    yield
    assert attempts == []


def test_the_schema_is_valid_and_needs_no_guess(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/v1/studies/{study}/stories/" in (tmp_path / "schema.yaml").read_text()


def test_schemathesis_finds_no_fault(live_server, owner, sealed, tmp_path):
    run = owner("post", "studies/pilot/analyses/gender-gap/", status=202).json()
    work_off(run)
    spare = owner("post", "tokens/", status=201).json()
    config = CONFIG.format(run=run["id"], token=spare["id"]) + (ROOT / "schemathesis.toml").read_text()
    (tmp_path / "schemathesis.toml").write_text(config)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{live_server.url}/api/v1/schema/", "--phases", PHASES]
    command += ["--header", f"Authorization: Token {owner.token}"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    paths = owner.get("/api/v1/schema/", HTTP_ACCEPT="application/json").json()["paths"]
    assert f"Tested: {sum(map(len, paths.values()))}" in done.stdout
    assert int(re.search(r"API Links: +(\d+) covered", done.stdout)[1]) > 0
    # Had it deleted the study or revoked its own token, it would have tested only refusals from then on.
    owner("get", "studies/pilot/")
