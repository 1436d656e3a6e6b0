"""A real Slurm in namespaces, with a munge of its own, from what `scripts/fetch-slurm` unpacks."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.helpers import wait_for
from tests.remote_side import write_program

UNPACKED = Path(sys.prefix) / "slurm"
COMMANDS = ("sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun")
# Those that are in service. Each node has a slurmd, or the controller would stall on calling it.
LIVE_NODES = ("gpu01", "gpu02")

_UNSHARE = ("unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc")
_GRES = "NodeName=gpu[01-02] Name=gpu Type=rtx3090 File={folder}/gpu[0-1]\n"
_CONFIG = """
ClusterName=tests
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
PluginDir={plugins}
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=sched_min_interval=0,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
SlurmdParameters=config_overrides
GresTypes=gpu
KillWait=1
TaskProlog={folder}/prolog
HealthCheckProgram={folder}/health
HealthCheckInterval=1
NodeName=DEFAULT CPUs=4 RealMemory=1000
NodeName=gpu[01-02] NodeAddr=127.0.0.[1-2] Port=[7001-7002] Gres=gpu:rtx3090:2
NodeName=gpu03 NodeAddr=127.0.0.3 Port=7003 State=DOWN Reason="PSU failed | <b>ticket 7</b>"
NodeName=gpu04 NodeAddr=127.0.0.4 Port=7004 State=DRAIN Reason="new risers"
PartitionName=debug Nodes=gpu01 Default=YES MaxTime=1 State=UP
PartitionName=gpu Nodes=gpu[01-04] MaxTime=1-00:00:00 State=UP
PartitionName=urgent Nodes=gpu[01-02] PriorityTier=9 Hidden=YES State=UP
"""
# A node has GPUs of its own where there is a scenario with its name.
_PROLOG = """
own=$RIGPROOF_SCENARIO.$SLURMD_NODENAME
[ ! -f "$own" ] || echo "export RIGPROOF_SCENARIO=$own"
"""
# Slurm calls it all the time. It runs a script that is left for its node, once.
_HEALTH = """
script={folder}/health-$SLURMD_NODENAME
[ -f "$script" ] && /bin/mv "$script" "$script.taken" || exit 0
/bin/sh "$script.taken"
/bin/rm "$script.taken"
: >"$script.done"
"""
# Its input ends with the tests, however they do. The namespace's processes all end with it.
_DAEMONS = """
# Slurm resolves no name while 127.0.0.1 is the only address.
ip link set lo up && ip address add 127.0.0.2/8 dev lo || exit
mount -t tmpfs none /run && mkdir {folder}/sbin || exit
# slurmd knows only one place for this.
cp {unpacked}/usr/sbin/slurmstepd {folder}/sbin
mount -t overlay none -o lowerdir={folder}/sbin:/usr/sbin /usr/sbin || exit
cd {unpacked}/usr/sbin
./mungekey --create --keyfile={folder}/munge.key
./munged -F --force --key-file={folder}/munge.key --socket={folder}/munge.socket \
    --pid-file={folder}/munge.pid --seed-file={folder}/munge.seed &
while [ ! -S {folder}/munge.socket ]; do sleep 0.05; done
for node in gpu01 gpu02 gpu03 gpu04; do ./slurmd -D -N $node & done
# A node that misses the controller's first call counts as silent for minutes.
until [ "$(ss -Hltn | wc -l)" = 4 ]; do sleep 0.05; done
./slurmctld -D -c &
# Unlike its own read, this leaves the shell free to reap what is orphaned.
cat >/dev/null
"""


def why_not():
    if os.geteuid():
        return "slurmd runs only as root"
    if not (UNPACKED / ".unpacked").exists():
        return "Slurm is not unpacked: run scripts/fetch-slurm"
    overlay = "mount -t overlay none -o lowerdir=/etc:/usr/sbin /usr/sbin"
    tried = subprocess.run([*_UNSHARE, "sh", "-c", overlay], capture_output=True)
    return "this root may not make namespaces and mounts" if tried.returncode else None


class Cluster:
    def __init__(self):
        # A socket's path has to be short.
        self.folder = folder = Path(tempfile.mkdtemp(prefix="slurm-"))
        folder.chmod(0o755)
        [plugins] = UNPACKED.glob("usr/lib/*/slurm-wlm")
        libraries = ":".join(map(str, [plugins, plugins.parent, *UNPACKED.glob("lib/*")]))
        (folder / "slurm.conf").write_text(_CONFIG.format(folder=folder, plugins=plugins))
        (folder / "gres.conf").write_text(_GRES.format(folder=folder))
        for gpu in range(2):
            (folder / f"gpu{gpu}").symlink_to("/dev/null")
        write_program(folder / "prolog", _PROLOG)
        write_program(folder / "health", _HEALTH.format(folder=folder))
        script = _DAEMONS.format(folder=folder, unpacked=shlex.quote(str(UNPACKED)))
        self._own = own = {"SLURM_CONF": f"{folder}/slurm.conf", "LD_LIBRARY_PATH": libraries}
        with (folder / "daemons.log").open("w") as log:
            self._daemons = psutil.Popen(
                [*_UNSHARE, "sh", "-c", script],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env={"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin", **own},
            )
        for name in COMMANDS:
            write_program(
                folder / "bin" / name,
                f"export SLURM_CONF={folder}/slurm.conf "
                f'LD_LIBRARY_PATH="${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}"{shlex.quote(libraries)}\n'
                f"exec {shutil.which('nsenter')} --net=/proc/{self._daemons.pid}/ns/net "
                f'{shlex.quote(f"{UNPACKED}/usr/bin/{name}")} "$@"',
            )
        self.path = f"{folder}/bin{os.pathsep}{os.environ['PATH']}"
        # No command runs until the namespace is there for it to enter.
        wait_for((folder / "slurmctld.pid").exists, 60)

    def wait_until_idle(self):
        wait_for(lambda: all(self.state(node) == "idle" for node in LIVE_NODES), 60)

    def __call__(self, name, *arguments):
        command = [self.folder / "bin" / name, *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def state(self, node):
        return self("sinfo", "-h", "-p", "gpu", "-n", node, "-o", "%T")

    def jobs(self, fields="%j %T"):
        """Those that are queued or running."""
        return self("squeue", "-h", "--all", "-t", "PD,R", "-o", fields).splitlines()

    def occupy(self, node, *options):
        """With somebody else's job."""
        job = ("-w", node, "-p", "gpu", "-J", "theirs", "-o", "/dev/null", *options)
        # A job that is cancelled while it is still starting can miss the signal.
        script = f": >{self.folder}/started-$SLURM_JOB_ID; exec sleep 300"
        number = self("sbatch", "--parsable", *job, "--wrap", script)
        wait_for((self.folder / f"started-{number}").exists, 60)
        return number

    def check_health(self, node, script, environment):
        """Has slurmd run `script` as its HealthCheckProgram."""
        variables = environment | {
            "SLURM_CONF": self._own["SLURM_CONF"],
            "LD_LIBRARY_PATH": f"{environment['LD_LIBRARY_PATH']}:{self._own['LD_LIBRARY_PATH']}",
            "PATH": f"{UNPACKED}/usr/bin:{Path(sys.executable).parent}",
        }
        exports = shlex.join(f"{name}={text}" for name, text in variables.items())
        write_program(self.folder / f"health-{node}", f"export {exports}\n{script}")
        wait_for((done := self.folder / f"health-{node}.done").exists, 70)
        done.unlink()

    def clear(self):
        self("scancel", "--user=root")
        for node in LIVE_NODES:
            if self.state(node).startswith("drain"):
                self("scontrol", "update", f"NodeName={node}", "State=UNDRAIN")
        self.wait_until_idle()

    def close(self):
        self._daemons.stdin.close()
        with suppress(psutil.TimeoutExpired):
            self._daemons.wait(20)
        shutil.rmtree(self.folder, ignore_errors=True)
