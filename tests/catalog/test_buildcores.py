import http.server
import json
import shutil
import threading
from pathlib import Path

import pytest

from rigproof.catalog.importers.buildcores import Importer
from rigproof.catalog.importers.buildcores_files import record_files
from rigproof.catalog.matching import match
from rigproof.catalog.names.gpus import gpu_model
from rigproof.catalog.schema import Origin
from rigproof.catalog.store import Catalog
from rigproof.core.errors import CancelledError, InputError, RigproofError
from rigproof.plan.model import Line, Plan
from rigproof.plan.review import review

RTX_3090 = {"chipset": "GeForce RTX 3090", "memory": 24, "tdp": 350}
# Written for these tests in the database's layout, with each of its known faults.
RECORDS = {
    "GPU/Acme Triple GeForce RTX 3090 24GB": RTX_3090
    | {"length": 336, "total_slot_width": 2.7, "cooling": "3 Fans", "tdp": 420}
    | {"power_connectors": {"pcie_8_pin": 3, "pcie_6_pin": 0}},
    "GPU/Acme Slim GeForce RTX 3090 24GB": RTX_3090
    | {
        "length": 0,
        "total_slot_width": 0,
        "cooling": "1 Fan",
        "power_connectors": {"pcie_8_pin": 0},
    },
    "GPU/NVIDIA Founders Edition GeForce RTX 3090": RTX_3090 | {"length": 111},
    "GPU/Acme GeForce RTX 3090 Ti": RTX_3090,
    "Motherboard/Acme X399 Max": {"socket": "TR4", "pcie_slots": [{"gen": "5.0", "lanes": 16}]},
    "Motherboard/Acme Twin": {"socket": "2 x LGA 2011-3 Narrow", "memory": {"slots": 0}},
    "PSU/Acme Big 1600W": {"wattage": 1600, "connectors": {"pcie_6_plus_2_pin": 0}},
    "RAM/Acme Registered DDR5-5600 64GB (2x32GB)": {"registered": "Unbuffered", "capacity": 64},
    "CPU/Intel Core i9 14900K OEM Tray": {"socket": "AM4"},
    "CPU/Acme 123": {"specifications": {"tdp": 65, "ppt": 0}, "cores": "many"},
    "PCCase/Acme Box": {"supported_motherboard_form_factors": ["ATX"], "max_video_card_length": 0},
    "Keyboard/Acme Keys": {},
}


@pytest.fixture
def folder(tmp_path):
    for number, (path, record) in enumerate(RECORDS.items()):
        category, name = path.split("/")
        file = tmp_path / "repository" / "open-db" / category / f"{number}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"metadata": {"name": name}, **record}))
    (file.parent.parent / "GPU" / "broken.json").write_text("{")
    return tmp_path / "repository"


def packed(folder, kind="gztar"):
    return Path(shutil.make_archive(folder, kind, folder.parent, folder.name))


@pytest.mark.parametrize("kind", [None, "gztar", "zip"])
def test_a_folder_and_an_archive_import_alike(own_catalog, folder, kind):
    imported = Importer(own_catalog).read(packed(folder, kind) if kind else folder)
    assert (imported.parts, imported.already_curated, imported.unusable) == (7, 2, 3)
    assert "Open Data Commons Attribution" in str(imported)


def test_a_partners_card_gets_its_own_size_and_the_curated_chip(own_catalog, folder):
    Importer(own_catalog).read(folder)
    card, quality = match(own_catalog, "gpu", "Acme GeForce RTX 3090 24 GB Triple Video Card")
    assert (quality, card.length_mm, card.thickness_slots, card.power_w) == ("exact", 336, 2.7, 420)
    assert (card.plugs, card.compute_capability) == (("8-pin",) * 3, 8.6)


def test_known_faults_become_unknown(own_catalog, folder):
    Importer(own_catalog).read(folder)
    parts = {part.name: part for part, *_ in own_catalog.entries(Origin.IMPORTED)}
    card = parts["Acme Slim GeForce RTX 3090 24GB"]
    assert (card.length_mm, card.thickness_slots, card.cooler, card.plugs) == (None,) * 4
    of_its_socket = {"socket": "sTR4", "sockets": 1, "memory_type": "DDR4"}
    assert parts["Acme X399 Max"].facts() == of_its_socket
    assert parts["Acme Twin"].facts() == {"socket": "LGA2011-3", "sockets": 2}
    assert parts["Acme Big 1600W"].facts() == {"power_w": 1600}
    assert parts["Acme Box"].facts() == {"form_factor": "ATX"}
    assert parts["Acme Registered DDR5-5600 64GB (2x32GB)"].registered

    chosen = [card, card, parts["Acme X399 Max"], parts["Acme Big 1600W"], parts["Acme Box"]]
    findings = review(Plan(lines=[Line.of(part) for part in chosen]), own_catalog).findings
    assert {finding.severity for finding in findings} <= {"unknown", "note"}
    unknowns = {finding.id for finding in findings if finding.severity == "unknown"}
    assert unknowns >= {"lanes.unknown-wiring", "power.plugs", "fit.slot-spacing"}


def test_curated_facts_are_never_overridden(own_catalog, folder):
    Importer(own_catalog).read(folder)
    assert (
        match(own_catalog, "gpu", "NVIDIA Founders Edition GeForce RTX 3090").part.length_mm == 313
    )
    assert match(own_catalog, "cpu", "Intel Core i9 14900K OEM Tray").part.socket == "LGA1700"


@pytest.mark.parametrize("stage", ["Reading", "Storing"])
def test_a_cancelled_import_changes_nothing(own_catalog, folder, stage):
    Importer(own_catalog).read(folder)
    before = own_catalog.entries(Origin.IMPORTED)
    cancel = threading.Event()

    def cancel_halfway(doing, share):
        if doing == stage and share > 0.4:
            cancel.set()

    with pytest.raises(CancelledError):
        Importer(own_catalog, cancel_halfway, cancel).read(folder)
    assert own_catalog.entries(Origin.IMPORTED) == before


@pytest.mark.parametrize("kept_share", [0.1, 0.6, 0.99])
def test_a_truncated_archive_changes_nothing(own_catalog, folder, kept_share):
    archive = packed(folder)
    archive.write_bytes(archive.read_bytes()[: int(kept_share * archive.stat().st_size)])
    with pytest.raises(InputError, match="not a whole"):
        Importer(own_catalog).read(archive)
    assert own_catalog.entries(Origin.IMPORTED) == []


def test_another_folder_is_refused(own_catalog, tmp_path):
    with pytest.raises(InputError, match="holds no BuildCores parts"):
        Importer(own_catalog).read(tmp_path)


@pytest.fixture
def server(folder, monkeypatch):
    content = packed(folder).read_bytes()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/missing" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:100] if self.path == "/cut" else content)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_a_download_reports_its_progress(own_catalog, server):
    progress = []
    importer = Importer(own_catalog, lambda *report: progress.append(report))
    assert importer.download(f"{server}/archive").parts == 7
    assert ("Downloading", 1) in progress


@pytest.mark.parametrize(("path", "cause"), [("missing", "said 404"), ("cut", "broke off")])
def test_a_failed_download_changes_nothing(own_catalog, server, path, cause):
    with pytest.raises(RigproofError, match=cause):
        Importer(own_catalog).download(f"{server}/{path}")
    assert own_catalog.entries(Origin.IMPORTED) == []


@pytest.fixture(scope="module")
def real_archive(shared_data):
    return next(shared_data.glob("parts/buildcores-*.tar.gz"))


@pytest.mark.end_to_end
def test_real_gpu_names_reach_their_chip_and_never_another(catalog, real_archive):
    def chip_of(name):
        """A record's chip seldom says which type of VRAM it has."""
        return (model := gpu_model(name)) and model.chip

    files = record_files(real_archive, lambda _: None)
    listed = {chip_of(gpu.name) for gpu in catalog.stock("gpu")}
    right, judged, other_models = 0, 0, []
    for record in (json.loads(content) for category, content in files if category == "GPU"):
        name, chip = record["metadata"]["name"], chip_of(record["chipset"])
        card, quality = match(catalog, "gpu", name)
        reached = chip_of(card.name) if quality in ("exact", "family") else None
        judged += chip in listed
        right += bool(reached and reached == chip and card.vram_gib == record["memory"])
        if reached and reached != chip:
            other_models.append((name, card.name))
    assert judged > 3000
    assert right / judged >= 0.95
    # Two records give a chip that their own names contradict. The name is what is matched.
    assert len(other_models) == 2
    for name, reached in other_models:
        assert reached.removeprefix("GeForce RTX ").removesuffix(" 8 GB") in name


@pytest.mark.end_to_end
def test_the_real_archive_imports_without_its_faults(catalog, tmp_path, real_archive):
    full = Catalog(Path(shutil.copy(catalog.path, tmp_path)))
    assert Importer(full).read(real_archive).parts > 24_000
    for part, *_ in full.entries(Origin.IMPORTED):
        facts = part.facts()
        assert "slots" not in facts
        assert facts.get("socket") != "TR4"
        assert facts.get("plugs_8pin") != 0
        assert not (facts.get("plugs") == () and part.power_w > 75)
    for kind in ("gpu", "cpu", "board", "psu", "case"):
        assert all(match(full, kind, part.name).part == part for part in catalog.stock(kind))
    card = match(full, "gpu", "Gigabyte GAMING OC GeForce RTX 5090 32 GB Video Card").part
    assert card.length_mm > 330
    assert card.thickness_slots > 3
