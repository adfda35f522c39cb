"""accelward.io/card=healthy: which chip a container gets, and that it starts whatever happens."""
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from cdi_support import (ETC_SPEC, HOOKS, RUN_SPEC, SHARED, Engine, add_nodes, chips_of, node,
                         variables_of)
from fixture_host import wait_for
from many_dcus import FIRST_PID, add_dcus, drop
from usable_support import dcu, npu, write_usable

NPU = [node('ascend', number) for number in range(3)]
DCU = [node('hygon', number) for number in range(3)]
SETUP = '/var/lib/accelward/cdi-setup.json'
BY_POLICY = 'podman --root /var/lib/containers/storage container cleanup 3f2a'


@pytest.fixture
def engine(host, ctl):
    return Engine(host, ctl)


@pytest.fixture
def podman(host, ctl, engine):
    """On three good Ascend cards. No daemon runs, so the spec goes on offering the first."""
    add_nodes(host, 'ascend', 3)
    write_usable(host.root, [npu(0), npu(1), npu(2)])
    ctl('enable', 'podman')
    return engine


@pytest.fixture
def dcus(host):
    """Three for a daemon to watch."""
    addresses = add_dcus(host, 3, 0)
    add_nodes(host, 'hygon', 3)
    for number, address in enumerate(addresses):
        host.path(f'/sys/bus/pci/devices/{address}/drm/renderD{128 + number}').mkdir(parents=True)
    host.write('/etc/accelward.conf', '[cards]\nsample_interval = 100ms\n')
    return addresses


def files(host):
    return sorted(path.name for path in host.root.rglob('*.json')
                  if 'cdi' in str(path.relative_to(host.root)) or 'accelward-' in path.name)


def on(ctl):
    return {target['name'] for target in ctl.json('enable')['targets'] if target['on']}


def alerts(ctl):
    return [each for each in ctl.json('incidents')['incidents'] if each['kind'] == 'no_free_card']


def test_a_container_gets_one_chip_and_all_that_goes_with_it(host, podman):
    write_usable(host.root, [npu(0, 'no'), npu(1, 'no'), npu(2)])
    made = podman.start('a', env='ASCEND_RT_VISIBLE_DEVICES=1')
    assert {each['path'] for each in made['linux']['devices']} == {NPU[2], *SHARED['ascend']}
    assert chips_of(made) == [NPU[2]]
    assert len(made['linux']['resources']['devices']) == 1 + 4
    assert made['process']['env'][1:] == ['ASCEND_RT_VISIBLE_DEVICES=0', 'ASCEND_VISIBLE_DEVICES=2']


@pytest.mark.parametrize('chips, chosen', [
    ([npu(0, degraded=True), npu(1, 'unknown'), npu(2)], 2),
    ([npu(0, jobs=[{'pid': 41}]), npu(1, degraded=True), npu(2, 'no')], 1),
    ([npu(0, 'no'), npu(1, jobs=[{'pid': 41}]), npu(2, 'unknown')], 2),
    ([npu(0, jobs=[{'pid': 41}, {'pid': 42}]), npu(2, 'no'),
      npu(1, jobs=[{'pid': pid, 'container': 'ranks'} for pid in (41, 42, 43)])], 1),
    ([npu(0, jobs=[{'pid': 44}]), npu(1), npu(2)], 0),
    ([npu(7), npu(1, degraded=True)], 1),
], ids=['no_doubt', 'free_first', 'unknown_is_not_failed', 'fewest_jobs', 'ended_job', 'no_node'])
def test_the_choice(host, podman, chips, chosen):
    for pid in (41, 42, 43):
        host.write(f'/proc/{pid}/comm')
    write_usable(host.root, chips)
    assert chips_of(podman.start('a')) == [NPU[chosen]]


def test_containers_that_start_at_once_get_a_chip_each_and_keep_it(podman):
    resolved = [podman.resolve(letter) for letter in 'abc']
    with ThreadPoolExecutor() as pool:
        placed = list(pool.map(podman.precreate, resolved))
    before = [chips_of(podman.create(made)) for made in placed]
    assert sorted(before) == [[each] for each in NPU]
    for letter in 'abc':
        podman.stop(letter)
    assert [chips_of(podman.start(letter)) for letter in 'abc'] == before


def test_a_chip_is_free_again_when_its_container_has_gone_without_a_word(podman):
    assert [chips_of(podman.start(letter)) for letter in 'ab'] == [[NPU[0]], [NPU[1]]]
    podman.stop('a', hooks=False)
    assert chips_of(podman.start('c')) == [NPU[0]]


@pytest.mark.parametrize('mode, after', [('contain', 2), ('observe', 0)])
def test_only_contain_moves_a_container_off_its_card(host, podman, mode, after):
    podman.start('a')
    write_usable(host.root, [npu(0, 'no'), npu(1), npu(2)], mode)
    assert chips_of(podman.start('b')) == [NPU[1]]
    assert chips_of(podman.restart('a')) == [NPU[after]]


def test_with_no_usable_card_a_container_starts_with_none(host, podman):
    write_usable(host.root, [npu(number, 'no') for number in range(3)])
    made = podman.start('a')
    assert chips_of(made) == []
    assert variables_of(made)['ASCEND_RT_VISIBLE_DEVICES'] == '-1'
    write_usable(host.root, [npu(0, 'no'), npu(1), npu(2, 'no')])
    assert chips_of(podman.restart('a')) == [NPU[1]]


@pytest.mark.parametrize('privileged, devices, place', [(True, NPU, '2'), (False, NPU[:1], '1')])
def test_the_number_counts_the_other_chips_that_the_container_has(host, podman, privileged, devices,
                                                                  place):
    write_usable(host.root, [npu(0, degraded=True), npu(1, 'no'), npu(2)])
    made = podman.start('a', devices=devices, privileged=privileged)
    assert sorted(chips_of(made)) == sorted({*devices, NPU[2]})
    assert variables_of(made)['ASCEND_RT_VISIBLE_DEVICES'] == place


@pytest.mark.parametrize('text', ['18446744073709551615 "\\" 卡 $(id) %s \n', '\x0112', '\0'])
def test_the_rest_of_a_config_comes_through_as_it_was(host, podman, text):
    for name in ('', 'healthy'):
        made = podman.resolve('a', name)
        made['annotations'][text] = text
        made['numbers'] = [2**64 - 1, -2**63, 2**53 + 1, 0]
        placed = podman.precreate(made)
        assert name or placed == made
        assert chips_of(placed) == chips_of(made)
        assert {**placed, 'linux': None} == {**made, 'linux': None}


@pytest.mark.parametrize('command, environment, refused', [
    ('podman start qwen', [], True),
    ('podman run --name cleanup image', ['NAME=PODMAN_SYSTEMD_UNIT=x'], True),
    (BY_POLICY, [], False),
    ('podman start --all --filter restart-policy=always', [], False),
    ('podman start --all --filter should-start-on-boot=true', [], False),
    ('podman run image', ['HOME=/', 'PODMAN_SYSTEMD_UNIT=qwen.service'], False),
])
def test_the_guard_refuses_only_a_start_that_a_person_can_repeat(host, podman, command, environment,
                                                                 refused):
    write_usable(host.root, [npu(0, 'no'), npu(1), npu(2)])
    podman.run_by(command, *environment)
    podman.start('a', '', [NPU[1]])
    if refused:
        with pytest.raises(PermissionError, match='0000:01:00.0'):
            podman.start('b', '', [NPU[0]])
    else:
        podman.start('b', '', [NPU[0]])


@pytest.mark.parametrize('damage', ['', '{"format": 1, "chi', '{"format": 1, "claims": [7, {}]}'])
def test_damaged_files_under_run_stop_no_container(host, ctl, podman, damage):
    write_usable(host.root, [npu(0, 'no'), npu(1), npu(2)])
    ctl('enable', 'podman')
    for path in (RUN_SPEC, '/run/accelward/usable.json', '/run/accelward/cdi-claims.json'):
        host.write(path, damage if path != RUN_SPEC else damage[:-1])
    assert [chips_of(podman.start(letter)) for letter in 'ab'] == [[NPU[1]], [NPU[2]]]


def test_what_an_old_list_says_rules_no_card_out(host, ctl, podman):
    write_usable(host.root, [npu(0, 'no')])
    ctl('enable', 'podman')
    shutil.rmtree(host.path('/run/accelward'))
    assert podman.offered() == chips_of(podman.start('a')) == [NPU[0]]


@pytest.mark.parametrize('program', [None, 'echo "{"; exit 2', 'kill -SEGV $$'])
def test_a_program_that_is_missing_or_broken_stops_no_container(podman, program):
    podman.program.write_text(f'#!/bin/sh\n{program}')
    if not program:
        podman.program.unlink()
    podman.start('a')
    assert chips_of(podman.restart('a')) == [NPU[0]]


def test_each_vendor_has_a_name_and_the_plain_one_stays_with_its_vendor(host, ctl, engine):
    add_nodes(host, 'ascend', 2)
    add_nodes(host, 'hygon', 1)
    write_usable(host.root, [dcu(0), npu(1)])
    assert 'healthy-ascend' in ctl('enable', 'podman').stdout
    assert [engine.offered(f'healthy{end}') for end in ('', '-hygon', '-ascend')] == \
        [[DCU[0]], [DCU[0]], [NPU[1]]]
    assert engine.edits()['env'] == ['HIP_VISIBLE_DEVICES=0']
    write_usable(host.root, [npu(1), dcu(0, 'no')])
    ctl('enable', 'podman')
    assert chips_of(engine.start('a')) == []


def test_the_specs_stay_until_both_targets_are_off(host, ctl, podman):
    ctl('enable', 'cdi')
    podman.start('a')
    assert on(ctl) == {'podman', 'cdi'}
    ctl('disable', 'podman')
    assert on(ctl) == {'cdi'} and podman.offered() and not list(host.path(HOOKS).iterdir())
    assert 'cannot start again' in ctl('disable', 'cdi').stdout
    assert on(ctl) == set() and files(host) == []
    assert ctl('disable', 'all').stdout == ''


def test_disable_needs_no_setup_that_can_be_read(host, ctl, podman):
    host.write(SETUP, 'x')
    ctl('disable', 'all')
    assert files(host) == []


@pytest.mark.parametrize('conf, folder', [
    ('[engine]\n#hooks_dir = ["/no"]\nhooks_directory = ["/no"]', HOOKS),
    ('[engine]\nhooks_dir = []\nother = ["/no"]', HOOKS),
    ('[engine]\r\n  hooks_dir=["/srv/my hooks", "/no"]\r\n', '/srv/my hooks'),
    ('[engine]\nhooks_dir = [\n  # "/no",\n  \'/srv/hooks\',\n]', '/srv/hooks'),
    ('[engine]\nhooks_dir = [ #', HOOKS),
])
def test_the_hooks_go_where_podman_is_set_to_look(host, ctl, podman, conf, folder):
    host.write('/etc/containers/containers.conf.d/site.conf', conf)
    ctl('enable', 'podman')
    assert {path.parent for path in host.root.rglob('accelward-*.json')} == {host.path(folder)}
    host.path('/etc/containers/containers.conf.d/site.conf').unlink()
    ctl('disable', 'podman')
    assert files(host) == []


@pytest.mark.parametrize('arguments, text, message', [
    ([], '', 'a container engine runs this command'),
    (['claim', 'nvidia'], '{}', 'unexpected argument "nvidia"'),
    (['claim', 'ascend'], '{"id": "a"}', "no container's state"),
    (['place', 'x'], '{}', 'unexpected argument "x"'),
    (['place', '1'], '[]', "no container's config"),
    (['place', '1'], '{"a": "\\', "no container's config"),
    (['place', '1'], '{}' + ' ' * 2**24, "no container's config"),
], ids=range(7))
def test_bad_input_is_named(ctl, arguments, text, message):
    assert message in ctl('cdi', *arguments, input=text, status=2).stderr


def test_the_daemon_keeps_the_specs_only_while_they_are_enabled(host, ctl, daemon, engine, dcus):
    first = daemon()
    wait_for(lambda: all(chip['usable'] == 'yes' for chip in ctl.json('usable')['chips']), 'cards')
    assert files(host) == []
    ctl('enable', 'cdi')
    assert host.path(RUN_SPEC).exists() and engine.offered() == [DCU[0]]

    assert [chips_of(engine.start(letter)) for letter in 'ab'] == [[DCU[0]], [DCU[1]]]
    engine.stop('a')
    assert chips_of(engine.restart('b')) == [DCU[1]]
    drop(host, dcus[:1])
    wait_for(lambda: engine.offered() == [DCU[2]], 'a good card')
    wait_for(lambda: DCU[1] in host.path(ETC_SPEC).read_text(), 'a good card for the next boot')
    host.write(RUN_SPEC, '{')
    wait_for(lambda: engine.offered() == [DCU[2]], 'the spec to be mended')

    first.terminate()
    first.wait()
    assert engine.offered() == [DCU[2]]
    engine.start('c')
    engine.stop('b')
    daemon()
    wait_for(lambda: engine.offered() == [DCU[1]], 'the claims of the meantime to count')
    assert alerts(ctl) == []
    ctl('disable', 'cdi')
    ctl('cdi', 'claim', 'hygon', input=json.dumps({'id': 'late', 'pid': 1}))
    assert files(host) == ['cdi-claims.json']


def test_a_shared_chip_is_alerted_once_with_both_names(host, ctl, daemon, engine, dcus):
    host.write(f'/sys/class/kfd/kfd/proc/{FIRST_PID}/vram_1000', f'{1 << 28}\n')
    host.write(f'/proc/{FIRST_PID}/stat', f'{FIRST_PID} (vllm) S 1 1 1 0 -1 0 ' + '0 ' * 43)
    daemon()
    wait_for(lambda: ctl.json('usable')['chips'][0]['jobs'], 'the job')
    ctl('enable', 'cdi')
    for made in [engine.resolve(letter) for letter in 'ab']:
        assert chips_of(engine.create(made)) == [DCU[1]]
    [alert] = wait_for(lambda: alerts(ctl), 'the alert')
    assert (alert['device'], alert['priority']) == (dcus[1], 'warning')
    assert 'a' * 12 in alert['summary'] and 'b' * 12 in alert['summary']

    engine.stop('b')
    engine.create(made)
    assert [chips_of(engine.start(letter)) for letter in 'cd'] == [[DCU[2]], [DCU[0]]]
    found = wait_for(lambda: alerts(ctl)[1:], 'the second alert')
    assert [f'pid {FIRST_PID}' in each['summary'] and 'd' * 12 in each['summary']
            for each in found] == [True]
    assert '容器' in ctl('explain', found[0]['id'], env={'LC_ALL': 'zh_CN.UTF-8'}).stdout

    engine.start('e', 'healthy-ascend')
    [none] = wait_for(lambda: alerts(ctl)[2:], 'the third alert')
    assert 'No Ascend card is usable' in none['summary'] and 'e' * 12 in none['summary']


def test_a_spec_that_cannot_be_kept_is_a_gap(host, ctl, daemon, engine, dcus):
    daemon()
    host.write('/run/cdi')
    ctl('enable', 'cdi')
    wait_for(lambda: RUN_SPEC in json.dumps(ctl.json('status', status=None)['gaps']), 'the gap')
    wait_for(lambda: engine.offered() == [DCU[0]], 'the spec under /etc')
