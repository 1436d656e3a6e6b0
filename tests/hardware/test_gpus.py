"""The same checks on real GPUs (`pytest -m gpu`) and on the stand-ins. They change no setting."""

import ctypes
import json
import shutil
import subprocess

import pytest


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.gpu)])
def gpus(request, rigproof):
    if request.param == "stand-in":
        request.getfixturevalue("scenario")
    else:
        try:
            ctypes.CDLL("libnvidia-ml.so.1")
        except OSError:
            pytest.skip("no NVIDIA driver is installed")
    sample = rigproof.json("watch", "--count", 1)
    if request.param == "real" and not sample["gpus"]:
        pytest.skip(sample["findings"][0]["message"])
    return sample["gpus"]


def test_every_gpu_is_identified_and_its_readings_make_sense(gpus):
    assert len({gpu["uuid"] for gpu in gpus}) == len(gpus) > 0
    for gpu in gpus:
        assert gpu["name"]
        assert set(gpu["gaps"].values()) <= {"unsupported", "denied"}
        assert 5 < gpu["temperature_c"] < 110
        assert 0 <= (gpu["memory_used_gib"] or 0) <= (gpu["memory_total_gib"] or 0)
        assert (gpu["pcie_gen"] or 0) <= (gpu["max_pcie_gen"] or 0)


def test_every_gpu_copies_intact_at_a_rate_that_its_link_can_carry(gpus, rigproof):
    results = rigproof.json("bench", "transfer")["results"]
    results = [each for each in results if each["metric"].endswith(("pinned", "pageable"))]
    assert {result["subject"] for result in results} <= {gpu["bus_id"] for gpu in gpus}
    assert len(results) == 4 * len({result["subject"] for result in results}) > 0
    for result in results:
        assert result["value"], result["detail"]
        assert result["samples"]["low"] <= result["value"] <= result["samples"]["high"]


def test_every_pair_of_gpus_copies_intact(gpus, rigproof):
    if len(gpus) < 2:
        pytest.skip("there is one GPU")
    results = rigproof.json("bench", "peer")["results"]
    through_host = [result for result in results if result["metric"] == "p2p_off"]
    assert [result["verdict"] for result in through_host] == ["pass"] * len(gpus) * (len(gpus) - 1)


def test_the_kernels_load_and_give_right_answers(gpus, rigproof):
    arguments = ("bench", "memory", "allreduce", "burn-in", "--minutes", 0.05, "--yes")
    results = rigproof.json(*arguments)["results"]
    checked = [each for each in results if each["metric"] in ("memory_tested", "errors")]
    assert [each["verdict"] for each in checked] == ["pass"] * 2 * len(gpus)


def test_every_gpu_computes_as_it_is_rated(gpus, rigproof):
    results = rigproof.json("bench", "compute")["results"]
    assert len(results) == 3 * len(gpus)
    for result in results:
        lacks_it = result["verdict"] == "unavailable" and result["metric"] != "fp32_tflops"
        assert result["verdict"] == "pass" or lacks_it, result["detail"]


def test_a_check_finds_every_gpu_and_its_link_under_load(gpus, rigproof):
    found = json.loads(rigproof("check", "--load", "--json").stdout)
    driven = [gpu for gpu in found["gpus"] if gpu["is_listed_by_driver"]]
    assert {gpu["uuid"] for gpu in driven} == {gpu["uuid"] for gpu in gpus}
    assert found["load_failure"] is None
    assert all(gpu["was_loaded"] for gpu in driven if gpu["pcie_gen"])


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="nvidia-smi is not installed")
def test_identities_agree_with_nvidia_smi(rigproof):
    query = ["nvidia-smi", "--query-gpu=uuid,name", "--format=csv,noheader"]
    theirs = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    ours = rigproof.json("watch", "--count", 1)["gpus"]
    assert [f"{gpu['uuid']}, {gpu['name']}" for gpu in ours] == theirs
