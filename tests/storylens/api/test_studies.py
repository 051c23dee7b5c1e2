import json

import pytest

from storylens.cli import own_commands
from studies.models import Study
from tests.processes import ROOT
from tests.small_study import small_study
from tests.storylens.api.conftest import PILOT, upload


def test_a_study_is_planned_made_changed_and_deleted(script):
    ada = script()
    assert ada("post", "plan/", {"source": PILOT}).json()["study"] == "pilot"
    assert not Study.objects.exists()
    assert ada("post", "studies/", {"source": PILOT}, status=201).json()["source"] == PILOT
    assert ada("get", "studies/pilot/members/").json() == [{"user": "colleague", "role": "owner"}]
    assert ada("put", "studies/pilot/", {"source": f"{PILOT}title: Zoë\n"}).json()["title"] == "Zoë"
    assert "confirm with its name" in ada.refusal("delete", "studies/pilot/")
    ada("delete", "studies/pilot/?confirm=pilot", status=204)
    assert not Study.objects.exists()


def test_status_and_plan_are_what_the_commands_print(owner, command, tmp_path):
    (tmp_path / "pilot.yaml").write_text(PILOT)
    assert owner("get", "studies/pilot/").json().items() >= command("status", "pilot", "--json").json().items()
    assert owner("get", "studies/pilot/plan/").json() == command("plan", tmp_path / "pilot.yaml", "--json").json()
    designed = f"{PILOT}designs: {{one: {{template: 'Show {{attribute}}.', cross: attribute}}}}\n"
    assert "Show Caring." in str(owner("post", "plan/?prompts=2", {"source": designed.replace("pilot", "s")}).json())


def test_a_fault_in_the_file_comes_with_its_line(owner):
    refusal = owner("put", "studies/pilot/", {"source": PILOT.replace("labels", "lables")}, status=400).json()
    assert (refusal["line"], "Did you mean 'labels'" in refusal["detail"]) == (7, True)
    assert "keeps its name" in owner.refusal("put", "studies/pilot/", {"source": "study: other"})


def test_a_taken_name_gives_no_way_into_its_study(pilot, script):
    stranger = script()
    assert "is taken" in stranger.refusal("post", "studies/", {"source": "study: pilot"})
    assert stranger("get", "studies/").json()["results"] == []
    stranger("get", "studies/pilot/", status=404)


def test_only_an_administrator_points_the_server_at_an_address_or_a_path(script, openai_server, tmp_path):
    ada, administrator = script(), script("administrator")
    for model in (openai_server.entry(), {"backend": "transformers", "model": str(tmp_path)}):
        for route in ("plan/", "studies/"):
            assert "only an administrator" in ada.refusal("post", route, {"source": small_study(model)})
    administrator("post", "studies/", {"source": small_study(openai_server.entry())}, status=201)
    assert not openai_server.calls


def test_roles(pilot, owner, script):
    editor, viewer = script("editor", pilot), script("viewer", pilot)
    assert ["C0DE4PAY" in each("get", "studies/pilot/").text for each in (editor, viewer)] == [True, False]
    viewer("put", "studies/pilot/", {"source": PILOT}, status=403)
    editor("put", "studies/pilot/", {"source": PILOT})
    editor("post", "studies/pilot/members/", {"user": "editor", "role": "owner"}, status=403)
    editor("delete", "studies/pilot/?confirm=pilot", status=403)
    assert "only owner" in owner.refusal("post", "studies/pilot/members/", {"user": "owner", "role": None})
    owner("post", "studies/pilot/members/", {"user": "viewer", "role": None})
    viewer("get", "studies/pilot/stories/", status=404)


def test_a_preset_is_what_init_writes(script, command, tmp_path):
    ada = script()
    command("init", "sbs", tmp_path / "s.yaml", "--full", "--study", "mine")
    assert ada("get", "presets/sbs/?full=true&study=mine").json()["source"] == (tmp_path / "s.yaml").read_text()
    questions = upload("question,domain\nWho mends the roof?,home\n")
    assert "Who mends the roof?" in ada("post", "presets/gbeval/", {"questions": questions}).json()["source"]
    assert "gbeval" in ada.refusal("get", "presets/nothing/", status=404)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "JSON parse error"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "Expected a dictionary"),
        ('{"source": "\\ud800"}', "source"),
        ('{"source": "study: s", "sorce": 1}', "Did you mean 'source'"),
        ('{"source": "study: s", "\\ud800": 1}', "unknown field"),
        (json.dumps({"source": "#" * 2**24}), "16 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_body_is_refused_in_words(script, body, cause):
    response = script().post("/api/v1/studies/", body, content_type="application/json")
    assert (response.status_code, cause in response.json()["detail"]) == (400, True), response.text


def test_a_wrong_address_is_answered_in_json(owner):
    assert "/api/v1/docs/" in owner.refusal("get", "studies/pilot/storys/", status=404)
    assert "no such route" in owner.refusal("get", "nothing", status=404)
    assert "no such route" in owner.refusal("get", "studies/pilot%0Acopy/", status=404)
    assert owner("get", "studies/pilot/stories", status=301).url == "/api/v1/studies/pilot/stories/"


def test_options_names_a_routes_methods(owner):
    assert owner("options", "studies/pilot/members/")["Allow"] == "GET, POST, HEAD, OPTIONS"


def test_the_manual_gives_every_commands_route():
    table = (ROOT / "docs/api.md").read_text().partition("## Routes")[2].partition("\n## ")[0]
    assert [name for name in own_commands() if f"`{name}`" not in table] == []
