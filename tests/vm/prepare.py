"""prepare.py ARCH: fetches, builds and boots ahead, so that no guest's time goes to waiting."""
import sys

from rig import Guest, Machine, build, kernel
from rig.host import NATIVE

arch = sys.argv[1]
debian = kernel.from_debian(arch)
build.module(debian)
for name in ("accelwardd", "accelwardctl"):
    build.product(arch, name)
with_systemd = [Machine(systemd=True), Machine(systemd=True, containers=True)]
for machine in [Machine()] + with_systemd * (arch == NATIVE):
    with Guest(debian, machine) as guest:
        guest.check_health()
