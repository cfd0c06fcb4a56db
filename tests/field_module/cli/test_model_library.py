import json

from field_module.training import train_recipe
from tests import lab
from tests.field_module import garden


def test_a_model_goes_from_the_lab_to_a_unit_and_serves_by_name(seedfield, tmp_path, monkeypatch):
    photos = garden.photo_set(tmp_path / "photos")
    model = train_recipe("weed-type", photos)
    model.save(tmp_path / "weeds.model")

    assert seedfield("models", "export", tmp_path / "weeds.model", "-o", tmp_path / "stick").returncode == 0
    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "unit"))
    assert seedfield("models", "import", tmp_path / "stick/weeds.model").returncode == 0

    [kept] = json.loads(seedfield("models", "list", "--json").stdout)
    assert (kept["name"], kept["sha256"]) == ("weeds", model.manifest.sha256[:12])
    assert seedfield("classify", "weeds", photos / "dicot/0.png").stdout.count(",dicot,") == 2


def test_a_seed_model_is_not_kept_for_the_field(seedfield, tmp_path):
    lab.model().save(tmp_path / "lab.model")

    done = seedfield("models", "import", tmp_path / "lab.model")

    assert (done.returncode, "is a weedy-rice model" in done.stderr) == (1, True)
