import threading

import pytest

from rigproof.core.errors import InputError
from rigproof.fleet.saved_hosts import MAX_HOSTS, hosts_in, save_hosts, saved_hosts
from rigproof.fleet.saved_prometheus import save_prometheus, saved_prometheus
from rigproof.fleet.ssh_config import configured_hosts
from rigproof.fleet.ssh_round import SSH_AT_ONCE, visits
from tests.remote_side import write_program

CONFIG = """
Include conf.d/*.conf missing "~/my hosts"
Host gpu1 first  # the old one
    HostName 192.0.2.1
    ProxyJump me@gate:22
hOST = "gpu2" gpu3 gpu* !gpu4 n?
    HostName %h.example
Match host other
    User git
Host gate github.com digits
Host work
    HostName gitlab.example
Host code
    User=git
# Host old
"""


@pytest.fixture
def ssh_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".ssh/conf.d").mkdir(parents=True)
    (tmp_path / ".ssh/config").write_text(CONFIG)
    (tmp_path / ".ssh/conf.d/lab.conf").write_text("Host lab1\r\nInclude config\r\n")
    (tmp_path / ".ssh/conf.d/blank.conf").write_text("\n")
    (tmp_path / "my hosts").write_text("Host attic\n")
    return tmp_path / ".ssh"


def test_the_ssh_config_names_machines_and_what_is_unlikely_to_be_one(ssh_folder):
    assert dict(configured_hosts()) == {
        **dict.fromkeys(["lab1", "attic", "gpu1", "gpu2", "gpu3", "digits"], ""),
        **dict.fromkeys(["github.com", "work", "code"], "a Git forge"),
        "first": "another name for gpu1",
        "gate": "a jump host",
    }


def test_a_broken_ssh_config_is_refused_with_its_line(ssh_folder):
    (ssh_folder / "config").write_text('Host a\nHost "b\n')
    with pytest.raises(InputError, match=r"line 2: .* not closed"):
        configured_hosts()


def test_machines_are_added_and_removed_together_or_not_at_all(ssh_folder, rigproof):
    told = rigproof("machines", "add", "--from-ssh-config", "n[0001-1000]", "gate").stdout
    assert "Left out github.com: a Git forge." in told
    assert "Saved 1,007 machines" in told
    assert "n[1001-1002] are not saved" in rigproof.refusal("machines", "remove", "n[0001-1002]")
    rigproof("machines", "remove", "n[0002-1000]", "gpu[1-3],digits")
    assert saved_hosts() == ["n0001", "gate", "lab1", "attic"]


def test_a_bad_name_or_too_many_change_nothing():
    save_hosts(["a"])
    for names, cause in (("b -oops", "not a machine's name"), (f"n[1-{MAX_HOSTS}]", "At most")):
        with pytest.raises(InputError, match=cause):
            save_hosts(hosts_in(names))
    assert saved_hosts() == ["a"]


def test_no_secret_is_saved_with_the_url(home):
    save_prometheus("http://127.0.0.1:9090/graph?token=hunter2")
    with pytest.raises(InputError):
        save_prometheus("http://me:hunter2@127.0.0.1:9090")
    assert saved_prometheus() == "http://127.0.0.1:9090"
    assert "hunter2" not in (home / "prometheus.json").read_text()


def test_only_a_few_ssh_processes_run_at_once(catalog, tmp_path, monkeypatch):
    log = tmp_path / "log"
    script = f"echo 1 >>{log}; sleep 0.1; echo -1 >>{log}; echo Connection refused >&2; exit 255"
    write_program(tmp_path / "bin/ssh", script)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    hosts = hosts_in("n[1-35]")
    assert {each.host for each in visits(hosts, catalog, threading.Event())} == set(hosts)
    steps = list(map(int, log.read_text().split()))
    assert 1 < max(sum(steps[:end]) for end in range(len(steps))) <= SSH_AT_ONCE
