"""The hook cordon, with scripts in place of kubectl and systemctl. tests/fleet has more."""
import json
import subprocess
import time

import pytest

from test_examples import edited

# The node is a file, in the form that the hook's jsonpath gives.
KUBECTL = '''#!/bin/sh
cd "${0%/*}"
[ ! -e down ] || exit 1
case "$*" in
*' get node gpu-7 '*) cat node ;;
*--dry-run=server*) cat >dry-run ;;
*' apply --server-side '*) if grep -q unschedulable; then echo true:true; else echo :; fi >node ;;
*) exit 3 ;;
esac
'''


class Host:
    def __init__(self, folder):
        self.folder, self.copy = folder, folder / 'uncordon'
        for name, text in [('kubectl', KUBECTL),
                           ('systemctl', f'#!/bin/sh\necho "$@" >>{folder}/units\n'),
                           ('accelwardctl', f'#!/bin/sh\ncd {folder}; echo >>looks; cat list')]:
            (folder / name).write_text(text)
            (folder / name).chmod(0o700)
        (folder / 'node').write_text(':\n')
        (folder / 'looks').touch()
        self.hook = edited('cordon', folder, node='gpu-7', copy=self.copy, hold_seconds=2,
                           look_seconds=1)
        # The hook counts its looks, so it may look faster than it thinks.
        (folder / 'sleep').write_text('#!/bin/sh\nexec /bin/sleep 0.02\n')
        (folder / 'sleep').chmod(0o700)
        self.env = {'PATH': f'{folder}:/usr/bin:/bin'}

    @property
    def node(self):
        return (self.folder / 'node').read_text().strip()

    def cards(self, *whys, current=True, mode='contain'):
        chips = [{'usable': why, 'reason': '"why": "lost"'} if why in ('yes', 'unknown')
                 else {'usable': 'no', 'why': why} for why in whys]
        (self.folder / 'new').write_text(json.dumps(
            {'format': 1, 'current': current, 'mode': mode, 'chips': chips}, indent=2))
        (self.folder / 'new').replace(self.folder / 'list')

    def alert(self, state_now='lost', mode='contain', drill='0', update=''):
        return subprocess.run(['/bin/sh', self.hook], timeout=120, env={
            **self.env, 'ACCELWARD_MODE': mode, 'ACCELWARD_STATE': 'failed',
            'ACCELWARD_STATE_NOW': state_now, 'ACCELWARD_DRILL': drill,
            'ACCELWARD_UPDATE': update}).returncode

    def wait_looks(self, count):
        def looks():
            return (self.folder / 'looks').stat().st_size

        goal, deadline = looks() + count, time.monotonic() + 60
        while looks() < goal:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


@pytest.fixture
def waiter(host):
    host.cards('lost', 'yes')
    assert host.alert() == 0 and host.node == 'true:true'
    assert (host.folder / 'units').read_text().startswith('-q enable accelward-uncordon.service\n')
    host.hook.unlink()
    with subprocess.Popen(['/bin/sh', host.copy, 'wait'], env=host.env) as process:
        yield process
        process.kill()


@pytest.mark.parametrize('mode, state_now, drill, node', [
    ('contain', 'failed', '0', 'true:true'), ('contain', 'lost', '0', 'true:true'),
    ('contain', 'ok', '0', ':'), ('contain', '', '0', ':'), ('observe', 'lost', '0', ':'),
    ('contain', 'lost', '1', ':')])
def test_it_acts_on_the_state_now(host, mode, state_now, drill, node):
    assert host.alert(state_now, mode, drill) == 0
    assert (host.node, host.copy.exists()) == (node, node != ':')
    assert (host.folder / 'dry-run').exists() == (drill == '1')


def test_an_update_uncordons_only_once_every_card_is_back(host):
    host.alert()
    for other in 'failed', 'fenced', 'test', 'unknown':
        host.cards('yes', other)
        assert host.alert('ok', update='closed') == 0 and host.node == 'true:true'
    host.cards('yes', 'yes')
    assert host.alert('ok', update='card_back') == 0
    assert host.node == ':' and not host.copy.exists()


def test_an_administrators_cordon_is_neither_marked_nor_taken_back(host):
    (host.folder / 'node').write_text('true:\n')
    host.cards('yes')
    assert host.alert() == host.alert('ok', update='closed') == 0 and host.node == 'true:'


def test_it_fails_while_the_api_server_is_down_so_that_it_is_run_again(host):
    (host.folder / 'down').touch()
    host.cards('yes')
    assert host.alert() == host.alert('ok', update='closed') == host.alert(drill='1') == 1


def test_the_unit_uncordons_with_no_alert_and_outlasts_an_outage(host, waiter):
    host.cards('yes', 'maintenance')
    host.wait_looks(5)
    (host.folder / 'down').touch()
    host.cards('yes', 'yes')
    host.wait_looks(3)
    assert host.node == 'true:true'
    (host.folder / 'down').unlink()
    assert waiter.wait(60) == 0 and host.node == ':' and not host.copy.exists()
    assert (host.folder / 'units').read_text().endswith('disable accelward-uncordon.service\n')


def test_a_stopped_daemon_keeps_no_cordon_for_good(host, waiter):
    host.cards('unknown', current=False)
    host.wait_looks(5)
    assert host.node == ':'
    host.cards('lost')
    host.wait_looks(3)
    assert host.node == 'true:true'
    host.cards('lost', mode='observe')
    assert waiter.wait(60) == 0 and host.node == ':'
