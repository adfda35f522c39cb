"""Faults that a job prints while it lives on."""
import os
import shutil
import time
from pathlib import Path

from fixture_host import REPOSITORY, wait_for
from many_dcus import FIRST_PID, KFD, add_dcus

STUCK = (REPOSITORY / 'tests/cases/vllm-iteration-timeout.log').read_text()
HEALTHY = (REPOSITORY / 'tests/cases/servers-healthy.log').read_text()
IDS = 'Uid:' + f'\t{os.getuid()}' * 4 + '\nGid:' + f'\t{os.getgid()}' * 4 + '\n'


def start(host, daemon, logs):
    """A holder for each name, which writes to the log of that name."""
    add_dcus(host, 2, len(logs))
    for pid, name in enumerate(logs, FIRST_PID):
        log = host.write(f'/var/log/{name}')
        host.write(f'/proc/{pid}/status', f'State:\tS\n{IDS}Threads:\t1\n')
        host.path(f'/proc/{pid}/root').symlink_to(host.root)
        host.path(f'/proc/{pid}/fd').mkdir()
        for fd in 1, 2:
            host.path(f'/proc/{pid}/fd/{fd}').symlink_to(log)
    process = daemon()
    wait_for(lambda: open_logs(process) == set(logs), 'the logs to be opened')
    return process


def open_logs(process):
    try:
        children = Path(f'/proc/{process.pid}/task/{process.pid}/children').read_text().split()
        files = [fd.readlink() for pid in children for fd in Path(f'/proc/{pid}/fd').iterdir()]
    except OSError:
        return None
    return {file.name for file in files if file.match('var/log/*')}


def append(host, name, text):
    with open(host.path(f'/var/log/{name}'), 'a') as log:
        log.write(text)


def incidents(ctl):
    return ctl.json('incidents', status=None)['incidents']


def test_one_of_256_servers_is_stuck(host, daemon, ctl):
    logs = [str(number) for number in range(256)]
    start(host, daemon, logs)
    for name in logs:
        append(host, name, HEALTHY)
    append(host, '200', STUCK)
    printed = time.monotonic()
    [incident] = wait_for(lambda: incidents(ctl), 'the incident')
    assert time.monotonic() - printed < 30
    assert (incident['kind'], incident['actions']) == ('device_hang', [])
    assert [event['pid'] for event in incident['events']] == [FIRST_PID + 200]


def test_ranks_give_one_incident_and_their_exit_no_other(host, daemon, ctl):
    pids = range(FIRST_PID, FIRST_PID + 4)
    text = ''.join(f'(Worker pid={pid}) {STUCK.splitlines()[1]}\n' for pid in pids)
    host.write('/etc/accelward.conf', '[policy]\nincident_gap = 1s\n')
    process = start(host, daemon, ['shared'] * len(pids))
    append(host, 'shared', text)
    wait_for(lambda: incidents(ctl), 'the incident')
    append(host, 'shared', text)
    for pid in pids:
        shutil.rmtree(host.path(f'{KFD}/proc/{pid}'))
        shutil.rmtree(host.path(f'/proc/{pid}'))
    wait_for(lambda: open_logs(process) == set(), 'the log to be closed')
    [incident] = incidents(ctl)
    assert {event['logged_pid'] for event in incident['events']} == set(pids)
