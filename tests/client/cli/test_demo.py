from pathlib import Path

from rehue import Client
from rehue.demo.samples import SAMPLES
from support.commands import rehue, tree
from support.servers import running_server

SHEETS = {"demo-restore.jpg", "demo-enhance.jpg"}


def test_the_demo_serves_itself_and_shows_the_bytes(monkeypatch):
    monkeypatch.setenv("REHUE_DATA", "mine")
    run = rehue("demo", "-o", "out")
    assert (run.status, run.out.count("Restored from"), run.out.count("Uploading instead")) == (0, 4, 2)
    assert "simulated" in run.out
    pairs = {f"demo-{sample.name}{ending}" for sample in SAMPLES for ending in (".jpg", ".rehue.jpg")}
    assert set(tree(Path("out"))) == pairs | SHEETS
    assert not Path("mine").exists()


def test_a_given_server_keeps_the_library_that_it_had(tmp_path):
    with running_server(tmp_path / "data") as url, Client(url) as client:
        client.references.add(SAMPLES[0].reference_name, SAMPLES[0].reference())
        assert rehue("demo", "--server", url).status == 0
        assert [reference.name for reference in client.references] == [SAMPLES[0].reference_name]


def test_the_samples_show_flat_prints_and_a_scene():
    samples = [sample for sample in SAMPLES if sample.job == "restore"]
    results = [Client().restore(sample.photo(), reference=sample.reference()) for sample in samples]
    assert [result.objects[0].shape for result in results] == ["flat", "flat", "flat", "scene"]
