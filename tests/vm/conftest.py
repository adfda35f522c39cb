"""The `vm` fixture: a guest of its own for each scenario. docs/testing.md describes it."""
from pathlib import Path

import pytest

from bmc_sensors import sensors  # noqa: F401
from rig import Guest, Machine, kernel
from rig.host import NATIVE, TRIPLETS


def pytest_addoption(parser):
    parser.addoption("--arch", choices=TRIPLETS, default=NATIVE)
    parser.addoption("--kernel", type=Path, help="a kernel image to boot in place of Debian's")
    parser.addoption("--kdir", type=Path, help="that kernel's build tree")
    parser.addoption("--slow", action="store_true", help="run the slow scenarios too")
    parser.addoption("--shard", default="1/1", help="I/N: run every Nth scenario, from the Ith")


def pytest_configure(config):
    if bool(config.option.kernel) != bool(config.option.kdir):
        raise pytest.UsageError("KERNEL and KDIR go together")


def machine_of(item) -> Machine:
    options = {}
    for marker in reversed(list(item.iter_markers("machine"))):
        options.update(marker.kwargs)
    return Machine(**options)


def pytest_collection_modifyitems(config, items):
    def wanted(item):
        arch = config.option.arch
        slow = any(arch in (marker.args or [arch]) for marker in item.iter_markers("slow"))
        return (all(arch in marker.args for marker in item.iter_markers("only"))
                and (config.option.slow or not slow)
                and (arch == NATIVE or not machine_of(item).systemd))

    shard, shards = map(int, config.option.shard.split("/"))
    kept = list(filter(wanted, items))[shard - 1::shards]
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = kept


@pytest.fixture(scope="session")
def guest_kernel(pytestconfig):
    option = pytestconfig.option
    if option.kernel:
        return kernel.from_path(option.arch, option.kernel, option.kdir)
    return kernel.from_debian(option.arch)


@pytest.fixture
def vm(request, guest_kernel):
    with Guest(guest_kernel, machine_of(request.node)) as guest:
        yield guest


@pytest.hookimpl(hookwrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Check the guest's health as part of the scenario, so that a warning is its failure."""
    scenario, guest = pyfuncitem.obj, pyfuncitem.funcargs.get("vm")

    def checked(**arguments):
        scenario(**arguments)
        guest.check_health()

    if guest:
        pyfuncitem.obj = checked
    yield
    pyfuncitem.obj = scenario


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.when == "call" and report.failed and "vm" in item.funcargs:
        report.sections += item.funcargs["vm"].logs()
