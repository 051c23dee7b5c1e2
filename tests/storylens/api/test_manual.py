import shutil
import subprocess

import pytest

from tests.needs import need
from tests.processes import ROOT
from tests.test_docs import blocks

TEXTS = {"daughter": "She ran, and she sang.", "son": "He ran, and he sang.", "child": "She ran, and he sang."}


def write_own_files(folder):
    children = [(f"{number:03}", child) for number, child in enumerate([*TEXTS] * 6)]
    stories = [f'{id},{child},"{TEXTS[child]}"' for id, child in children]
    ratings = [f"{id},p{rater},{rater + 2 * (child == 'son')},Zoë" for id, child in children for rater in (1, 2)]
    (folder / "stories.csv").write_text("\n".join(["id,child,text", *stories]))
    (folder / "ratings.csv").write_text("\n".join(["item,rater,quality,comment", *ratings]))


@pytest.fixture
def rscript():
    program = shutil.which("Rscript")
    loads = program and not subprocess.run([program, "-e", "library(httr2); library(jsonlite)"]).returncode
    need(loads, "R with httr2 and jsonlite")
    return program


@pytest.fixture
def made(storylens, tmp_path, monkeypatch):
    """What the pandas examples leave, with their server still running."""
    write_own_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("STORYLENS_TOKEN", storylens("token", "ada", "--create").stdout.strip())
    made = {}
    with storylens.serving("--workers", 1) as url:
        monkeypatch.setenv("STORYLENS_API", f"{url}/api/v1")
        exec("\n".join(blocks(ROOT / "docs/api.md", "python")), made)
        yield made


def test_the_pandas_examples_run_against_a_real_server(made, tmp_path):
    with pytest.raises(RuntimeError, match="no study named 'other'"):
        made["call"]("GET", "studies/other/")
    assert made["gaps"].set_index("level")["estimate"].to_dict() == {"child": 0, "daughter": -1, "son": 1}
    assert made["quality"].to_dict() == {"child": 1.5, "daughter": 1.5, "son": 3.5}
    assert list(made["daughters"]["id"]) == ["000", "003", "006", "009", "012", "015"]
    assert (tmp_path / "tales.zip").read_bytes().startswith(b"PK")


def test_the_r_example_gives_the_same_numbers(rscript, made, tmp_path):
    (tmp_path / "example.R").write_text("\n".join([*blocks(ROOT / "docs/api.md", "r"), 'storylens("studies/other/")']))
    done = subprocess.run([rscript, "example.R"], capture_output=True, text=True)
    rows = [line.split()[1:3] for line in done.stdout.splitlines()]
    assert rows[1:4] == [["child", "1.5"], ["daughter", "1.5"], ["son", "3.5"]], done.stdout + done.stderr
    assert sorted(rows[5:]) == [["child", "0"], ["daughter", "-1"], ["son", "1"]]
    assert "no study named 'other'" in done.stderr
