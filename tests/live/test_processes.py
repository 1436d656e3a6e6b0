import os
import signal

import psutil
import pytest

from rigproof.live.jobs import proc
from rigproof.live.jobs.ending import NotEndedError, end_process, why_not_endable
from rigproof.live.sample import without_commands
from tests.live.made_up_jobs import KEY, as_listed, on_the_host, real_job

ID = "0123456789ab" + "f" * 52
POD = "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1a2b_3c.slice"


@pytest.mark.parametrize(
    ("cgroups", "is_container", "slurm_job"),
    [
        (f"0::/system.slice/docker-{ID}.scope\n", True, None),
        (f"5:memory:/docker/{ID}\n0::/\n", True, None),
        (f"0::/user.slice/user@1000.service/user.slice/libpod-{ID}.scope/container\n", True, None),
        (f"0::/machine.slice/libpod-conmon-{ID}.scope\n", False, None),
        (f"0::/{POD}/cri-containerd-{ID}.scope\n", True, None),
        (f"0::/{POD}/crio-{ID}.scope\n", True, None),
        (f"4:cpu:/kubepods/besteffort/pod1a2b-3c/{ID}\n", True, None),
        (f"0::/system.slice/containerd.service/a.slice:cri-containerd:{ID}\n", True, None),
        ("7:freezer:/slurm/uid_1000/job_4242/step_0\n", False, "4242"),
        ("7:freezer:/slurm_node1/uid_1000/job_4242/step_batch\n", False, "4242"),
        ("0::/system.slice/slurmstepd.scope/job_4242/step_0/user/task_0\n", False, "4242"),
        ("0::/system.slice/job_5/docker.service\n", False, None),
    ],
)
def test_a_container_or_slurm_job_is_known_by_its_cgroup(cgroups, is_container, slurm_job):
    facts = proc.process_facts("python", "ana", [], 0, cgroups)
    assert (facts.container, facts.slurm_job) == (ID[:12] if is_container else None, slurm_job)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["python", "-u", "/a/train.py", KEY], "python train.py"),
        (["/env/python3", "-m", "vllm.serve", KEY], "python -m vllm.serve"),
        (["server", "-m", KEY], "python"),
        (["python", f"--key={KEY}.py"], "python"),
    ],
)
def test_a_name_holds_no_argument(words, name):
    assert proc.short_name("python", words) == name


@on_the_host
def test_a_real_process_is_described(scenario, sample_when):
    with real_job("--key", KEY) as job:
        scenario.set("gpu0", processes=f"{job.pid}:2048 {os.getpid()}:512")
        scenario.set("gpu0", process_loads=f"{job.pid}:61")
        scenario.set("gpu1", processes=f"{job.pid}:2048")
        sample = sample_when(lambda s: s.processes and s.processes[0].cpu_percent is not None)
        first = sample.processes[0]
        assert [each.load_percent for each in sample.processes] == [61, 0, None]
        assert first.command.endswith(f"'input()' --key {KEY}")
        assert 0 < first.ram_gib < 1
        assert first.user == psutil.Process().username()
        assert KEY not in without_commands(sample).model_dump_json()
        assert all(sample_when().processes for _ in range(4))
        end_process(first, "")
        assert job.wait(30) == -signal.SIGTERM


@on_the_host
@pytest.mark.parametrize("has_pidfd", [True, False])
def test_only_the_very_process_is_ended(monkeypatch, has_pidfd):
    if not has_pidfd:
        monkeypatch.delattr(os, "pidfd_open", raising=False)
    with real_job() as job:
        listed = as_listed(job)
        for other, why in (
            (as_listed(job, earlier_s=0.01), "another now has its number"),
            (listed.replace(started_unix_s=None), "cannot be seen from here"),
        ):
            with pytest.raises(NotEndedError, match=why):
                end_process(other, "", force=True)
        assert (job.poll(), why_not_endable(listed, "")) == (None, None)
        end_process(listed, "", force=True)
        assert job.wait(30) == -signal.SIGKILL
    assert why_not_endable(listed, "") == f"Process {job.pid} has already ended."


@on_the_host
def test_a_foreign_process_is_refused(monkeypatch):
    def denied(*_):
        raise PermissionError

    assert "Rigproof itself" in why_not_endable(as_listed(psutil.Process()), "")
    with real_job() as job, monkeypatch.context() as patch:
        listed = as_listed(job).replace(user="bo")
        assert "system's first" in why_not_endable(listed.replace(pid=1), "")
        assert "cannot be seen" in why_not_endable(listed.replace(pid=-1), "")
        patch.setattr(os, "kill", denied)
        assert "belongs to bo" in why_not_endable(listed, "")
        patch.setattr(proc, "HOST_PID_NAMESPACE", "another")
        assert "as in a container" in why_not_endable(listed, "")
