"""The health check, run by a real slurmd."""
import os
import re
import shutil
import tempfile

import pytest

import programs
from fixture_host import Program, wait_for
from published import DCU
from rig.host import ROOT

DEBIAN = programs.debian()
SCRIPT = ROOT / 'packaging/fleet/slurm-healthcheck'
# Not the host's name, as on many clusters.
NAME = 'dcu01'


class Cluster:
    def __init__(self, serve, on_path, folder):
        [plugins] = DEBIAN.glob('usr/lib/*/slurm-wlm')
        settings = {
            'ClusterName': 'test', 'SlurmctldHost': 'localhost(127.0.0.1)', 'SlurmUser': 'root',
            'CommunicationParameters': 'NoInAddrAny,NoCtldInAddrAny', 'PluginDir': plugins,
            'AuthInfo': f'socket={folder}/munge', 'ProctrackType': 'proctrack/pgid',
            'StateSaveLocation': f'{folder}/state', 'SlurmdSpoolDir': f'{folder}/spool',
            'SlurmctldPidFile': f'{folder}/ctld.pid', 'SlurmdPidFile': f'{folder}/d.pid',
            'MailProg': '/bin/true', 'HealthCheckProgram': SCRIPT, 'HealthCheckInterval': 2,
            'NodeName': f'{NAME} NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=1',
            'PartitionName': f'all Nodes={NAME} Default=YES'}
        with open(f'{folder}/slurm.conf', 'w') as file:
            file.writelines(f'{name}={value}\n' for name, value in settings.items())
        env = {'SLURM_CONF': file.name, 'LD_LIBRARY_PATH': str(plugins)}
        on_path('scontrol', 'env', *map('='.join, env.items()), DEBIAN / 'usr/bin/scontrol')
        self.scontrol = Program('/usr/local/bin/scontrol')
        Program(DEBIAN / 'usr/sbin/mungekey')('--create', f'--keyfile={folder}/key')
        serve(DEBIAN / 'usr/sbin/munged', '--foreground', '--force', f'--socket={folder}/munge',
              *(f'--{name}-file={folder}/{name}' for name in ('key', 'pid', 'seed')))
        wait_for(lambda: os.path.exists(f'{folder}/munge'), 'munged')
        serve(DEBIAN / 'usr/sbin/slurmctld-wlm', '-D', env=env)
        serve(DEBIAN / 'usr/sbin/slurmd-wlm', '-D', '-N', NAME,
              '-d', DEBIAN / 'usr/sbin/slurmstepd-wlm', env=env)
        self.wait('IDLE', '')

    def show(self):
        text = self.scontrol('show', 'node', NAME, status=None).stdout
        return tuple(''.join(re.findall(pattern, text))
                     for pattern in (r' State=(\S+)', r' Reason=(.*) \['))

    def wait(self, state, reason):
        wait_for(lambda: (now := self.show())[0] == state and re.fullmatch(reason, now[1]),
                 f'{state}, "{reason}"')

    def update(self, *settings):
        self.scontrol('update', f'NodeName={NAME}', *settings)

    def after_a_check(self):
        Program(SCRIPT)(env={'SLURMD_NODENAME': NAME})
        return self.show()


@pytest.fixture
def cluster(node, serve, on_path):
    # A socket's path must be short.
    folder = tempfile.mkdtemp()
    yield Cluster(serve, on_path, folder)
    shutil.rmtree(folder)


def test_it_drains_for_a_lost_card_and_resumes_only_what_it_drained(node, cluster):
    node.stop()
    assert cluster.after_a_check() == ('IDLE', '')
    node.start()
    node.overheat()
    assert cluster.after_a_check() == ('IDLE', '')

    node.drop()
    cluster.wait('IDLE+DRAIN', f'accelward: {DCU} lost.*')
    node.stop()
    node.host.path('/run/accelward/status.json').unlink()
    assert cluster.after_a_check()[0] == 'IDLE+DRAIN', 'resumed with nothing watching'
    node.repair()
    cluster.wait('IDLE', '')

    cluster.update('State=DRAIN', 'Reason=new disks, says accelward: no')
    node.drop()
    assert cluster.after_a_check() == ('IDLE+DRAIN', 'new disks, says accelward: no')
    node.repair()
    assert cluster.after_a_check() == ('IDLE+DRAIN', 'new disks, says accelward: no')


def test_a_check_that_cannot_run_drains_nothing(cluster, on_path):
    on_path('accelwardctl', '/no/such/program')
    assert 'left as it is' in Program(SCRIPT)(env={'SLURMD_NODENAME': NAME}, status=1).stderr
    assert cluster.show() == ('IDLE', '')
