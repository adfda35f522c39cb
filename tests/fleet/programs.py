"""Fetches the fleet's programs. Debian's are only unpacked, so that no service starts."""
import shutil
import sys

from rig.debian import unpack
from rig.host import NATIVE, RigError, cached, run

DEBIAN = ('prometheus', 'prometheus-node-exporter', 'munge', 'slurmctld', 'slurmd', 'slurm-client',
          'slurm-wlm-basic-plugins')
CONDA = ('kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd')


def debian():
    return cached('fleet-debian', 'unpacking Prometheus, node_exporter and Slurm',
                  lambda folder: unpack(NATIVE, DEBIAN, folder))


def kubernetes():
    def fill(folder):
        if not shutil.which('micromamba'):
            raise RigError('micromamba is needed, to fetch kube-apiserver from conda-forge')
        run('micromamba', 'create', '-q', '-y', '-p', folder / 'env', '--override-channels',
            '-c', 'conda-forge', *CONDA)

    return cached('fleet-kubernetes', 'fetching kube-apiserver and etcd', fill) / 'env/bin'


if __name__ == '__main__':
    try:
        debian()
        kubernetes()
    except RigError as error:
        sys.exit(f'check-fleet: {error}')
