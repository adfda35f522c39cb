"""The ids in the daemon's list of usable cards, as drivers let go of cards and take them again."""
import shutil
from typing import Any, Callable

from fixture_host import DCU, Host, Program, wait_for

NODES = '/sys/class/kfd/kfd/topology/nodes'
A, B, C = (f'0000:0{bus}:00.0' for bus in (1, 2, 3))


def folder(card: str) -> str:
    return f'/sys/bus/pci/devices/{card}'


def write_kfd(host: Host, *cards: str) -> None:
    """KFD numbers its nodes afresh at each change. The first is the CPU."""
    shutil.rmtree(host.path(NODES), ignore_errors=True)
    host.write(f'{NODES}/0/gpu_id', '0\n')
    for node, card in enumerate(cards, 1):
        bus = int(card[5:7], 16)
        host.write(f'{NODES}/{node}/properties',
                   f'location_id {bus << 8 | int(card[-1])}\ndomain 0\n'
                   f'unique_id {0xf0 << 56 | bus}\n')
        host.write(f'{NODES}/{node}/gpu_id', f'{1000 + bus * 8 + int(card[-1])}\n')


def add_nodes(host: Host, card: str, number: int) -> None:
    for name in f'renderD{128 + number}', f'card{1 + number}':
        host.path(f'{folder(card)}/drm/{name}').mkdir(parents=True)


def unbind(host: Host, card: str) -> None:
    host.path(f'{folder(card)}/driver').unlink()
    shutil.rmtree(host.path(f'{folder(card)}/drm'), ignore_errors=True)


def bind(host: Host, card: str, driver: str) -> None:
    host.link(f'{folder(card)}/driver', f'/sys/bus/pci/drivers/{driver}')


def column(ctl: Program, key: str) -> list[Any]:
    return [chip.get(key) for chip in ctl.json('usable')['chips']]


def wait_column(ctl: Program, key: str, values: list[Any]) -> None:
    wait_for(lambda: column(ctl, key) == values, f'{key} to be {values}')


def test_a_dcu_that_is_bound_again_comes_last(host: Host, ctl: Program,
                                              daemon: Callable[..., Any]) -> None:
    for number, card in enumerate((A, B, C)):
        host.add_card(card, DCU)
        add_nodes(host, card, number)
    write_kfd(host, A, B, C)
    daemon()
    wait_column(ctl, 'index', [0, 1, 2])
    assert column(ctl, 'uuid')[1] == 'GPU-f000000000000002'
    nodes = column(ctl, 'nodes')
    assert nodes[0] == ['/dev/dri/renderD128', '/dev/dri/card1']

    unbind(host, A)
    write_kfd(host, B, C)
    wait_for(lambda: column(ctl, 'index')[0] is None, 'the unbind')
    assert (column(ctl, 'index'), column(ctl, 'nodes')) == ([None, 0, 1], nodes)
    unbind(host, B)
    write_kfd(host, C)
    wait_column(ctl, 'index', [None, None, 0])

    # It gets the lowest nodes that are free, which were another card's.
    write_kfd(host, C, B)
    add_nodes(host, B, 0)
    bind(host, B, 'hycu')
    wait_for(lambda: column(ctl, 'index')[1] is not None, 'the bind')
    assert column(ctl, 'index') == [None, 1, 0]
    assert column(ctl, 'nodes') == [[], nodes[0], nodes[2]]


def test_partitions_and_other_gpus_take_numbers_too(host: Host, ctl: Program,
                                                    daemon: Callable[..., Any]) -> None:
    for card in A, B:
        host.add_card(card, DCU)
    write_kfd(host, '0000:41:00.0', A, '0000:01:00.1', B)
    daemon()
    wait_column(ctl, 'index', [1, 3])


def test_ascend_counts_the_physical_ids_that_are_left(host: Host, ctl: Program,
                                                      daemon: Callable[..., Any]) -> None:
    def write_map(ids: dict[str, int]) -> None:
        for card in A, B, C:
            host.write(f'{folder(card)}/devdrv_sysfs_bdf_to_devid',
                       ''.join(f'{each[5:]} ---> {number}\n' for each, number in ids.items()))

    for card in A, B, C:
        host.add_card(card)
    write_map({B: 0, A: 2, C: 4})
    daemon()
    wait_column(ctl, 'index', [1, 0, 2])
    unbind(host, A)
    unbind(host, B)
    wait_column(ctl, 'index', [None, None, 0])
    assert column(ctl, 'physical_id') == [2, 0, 4]

    write_map({A: 0, C: 4})
    bind(host, A, 'devdrv_device_driver')
    wait_column(ctl, 'nodes', [['/dev/davinci0'], [], ['/dev/davinci4']])
    assert column(ctl, 'index') == [0, None, 1]
