"""The gpustack hook and its target, with the real accelwardctl and a mock of GPUStack."""
import ast
import contextlib
import copy
import json
import os
import shutil
import socket
import string
import sys
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

import pytest

from gpustack_mock import KEY, USERS_KEY, Error, GiB, GPUStack, Json

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / 'cli'))
from fixture_host import BINARIES, REPOSITORY, Host, Program, wait_for  # noqa: E402
from usable_support import dcu, npu, write_usable  # noqa: E402

HOOK = REPOSITORY / 'packaging/hooks/gpustack'
SHIPPED = '/usr/share/accelward/hooks/gpustack'
LINK = '/etc/accelward.hooks/gpustack'
SETTINGS = '/etc/accelward.gpustack.json'
MOVES = '/var/lib/accelward/gpustack.json'
OLD, NEW = 'v0.7.1', 'v2.2.3'
both = pytest.mark.parametrize('version', [OLD, NEW])


class Site:
    """A host with its worker. Chips are given as our list has them."""

    def __init__(self, root: Path, stack: GPUStack) -> None:
        self.host, self.stack = Host(root), stack
        self.ctl = Program(BINARIES / 'accelwardctl', '--root', root)
        self.hook = Program(self.host.path(SHIPPED), '--root', root)
        self.worker = stack.add_worker('kunpeng')
        self.mode, self.current = 'contain', True
        shutil.copy(HOOK, self.host.write(SHIPPED))
        self.plug(npu(0), npu(1))

    def plug(self, *chips: Json) -> None:
        self.chips = list(chips)
        self.gpus = self.stack.detect(self.worker, self.chips)

    def enable(self, *arguments: str, key: str = KEY, **options: Any) -> Any:
        return self.ctl('enable', 'gpustack', self.stack.url, *arguments, input=key, **options)

    def deploy(self, name: str, *pins: int, **fields: Any) -> Json:
        ids = [self.stack.gpu_id(self.worker, pin) for pin in pins]
        return self.stack.deploy(name, ids or None, **fields)

    def set(self, row: int, usable: str = 'no', **fields: Any) -> None:
        self.chips[row].pop('why', None)
        self.chips[row] |= {'usable': usable, **({'why': 'lost'} if usable == 'no' else {})}
        self.chips[row] |= fields

    def alert(self, status: int = 0, settle: bool = True, **fields: Any) -> str:
        write_usable(self.host.root, self.chips, self.mode, self.current)
        alert = {'id': 3, 'drill': False, 'device': self.chips[0]['device'], 'language': 'en',
                 'delivery': {'attempt': 1}} | fields
        # In this locale Python 3.6 would take its output for ASCII.
        result = self.hook(input=json.dumps(alert), status=status,
                           env={'LC_ALL': 'C', 'PYTHONUTF8': '0', 'PYTHONCOERCECLOCALE': '0'})
        assert not result.stderr and KEY not in result.stdout and result.stdout.count('\n') <= 1
        if settle:
            self.stack.settle()
        return result.stdout

    def changes_nothing(self, status: int = 0, **fields: Any) -> str:
        before = copy.deepcopy((self.stack.models, self.stack.instances, self.stack.changes))
        output = self.alert(status, settle=False, **fields)
        assert (self.stack.models, self.stack.instances, self.stack.changes) == before
        return output

    def on(self, model: Json) -> list[list[int]]:
        return sorted(instance['gpu_indexes'] for instance in self.stack.of(model))

    def moved(self, *pins: int, **fields: Any) -> Json:
        """A deployment that was on card 0, which is still out."""
        model = self.deploy('qwen', *pins, **fields)
        self.choice = copy.deepcopy(model['gpu_selector'])
        self.set(0)
        self.alert()
        assert self.on(model) == [[1]]
        return model


@pytest.fixture
def version() -> str:
    return NEW


@pytest.fixture
def bare(tmp_path_factory: pytest.TempPathFactory, version: str) -> Iterator[Site]:
    before = os.umask(0o022)
    with GPUStack(version) as stack:
        yield Site(tmp_path_factory.mktemp('h'), stack)
    os.umask(before)


@pytest.fixture
def site(bare: Site) -> Site:
    bare.enable()
    return bare


def failing(method: str, error: Exception) -> Callable[[str, str], None]:
    def fault(asked: str, path: str) -> None:
        if asked == method and path != '/version':
            raise error
    return fault


def no_fault(method: str, path: str) -> None:
    pass


def removed(chip: Json) -> Json:
    return {field: value for field, value in chip.items() if field != 'index'} | {
        'usable': 'no', 'why': 'gone'}


@pytest.mark.parametrize('version, make, pins', [
    (OLD, npu, []), (OLD, dcu, [0]), ('v2.0.3', npu, [0]), (NEW, npu, []), (NEW, dcu, [0])])
def test_a_deployment_moves_and_is_given_back_without_a_restart(site, make, pins):
    site.plug(make(0), make(1))
    model = site.deploy('qwen', *pins, env={'HF_TOKEN': 'hf_secret'}, description='推理')
    before = copy.deepcopy(model)
    site.set(0)
    assert site.alert() == f'qwen: moved to {site.stack.gpu_id(site.worker, 1)}\n'
    assert site.on(model) == [[1]] and site.stack.changes == ['PUT', 'DELETE']
    assert 'hf_secret' not in site.host.path(MOVES).read_text()
    site.changes_nothing()
    site.changes_nothing(update='closed', closed={'how': 'acknowledged'})

    serving = copy.deepcopy(site.stack.instances)
    shutil.rmtree(site.host.path('/run'))
    site.set(0, 'yes')
    assert 'qwen: given back to' in site.alert(update='card_back')
    assert site.stack.instances == serving
    assert {field for field in model if model[field] != before[field]} <= {'meta', 'updated_at'}
    site.stack.requests.clear()
    assert site.alert() == '' and not site.stack.requests


@pytest.mark.parametrize('version, dead, spare', [(OLD, 1, 2), (NEW, 2, 4), ('v2.3.0', 1, 2)])
@pytest.mark.parametrize('dropped', [False, True])
def test_each_release_numbers_ascend_chips_in_its_own_way(site, dead, spare, dropped):
    site.plug(*(npu(n, physical_id=2 * n, name=f'npu{card}') for n, card in enumerate((1, 2, 4))))
    bystander, model = site.deploy('bge', 0), site.deploy('qwen', dead)
    before = copy.deepcopy((bystander, site.stack.of(bystander)))
    site.set(1)
    if dropped:
        del site.gpus[1]
    site.alert()
    assert site.on(model) == [[spare]] and (bystander, site.stack.of(bystander)) == before


def test_the_cards_ids_overrule_the_releases_usual_numbering(site):
    site.plug(*(npu(n, physical_id=n + 1) for n in range(3)))
    for gpu in site.gpus:
        gpu['index'] -= 1
    bystander, model = site.deploy('bge', 1), site.deploy('qwen', 0)
    site.set(0)
    del site.gpus[0]
    site.alert()
    assert (site.on(bystander), site.on(model)) == ([[1]], [[2]])


@both
def test_an_empty_list_waits_and_a_static_one_works(site):
    site.plug(npu(0, name='npu1'), npu(1, name='npu4'))
    model = site.deploy('qwen')
    site.set(0)
    site.worker['status']['gpu_devices'] = []
    assert 'lists no card of this host' in site.changes_nothing(1)
    site.worker['status']['gpu_devices'] = [
        gpu | {'uuid': '', 'device_index': gpu['index'], 'memory': {'total': 21 * GiB}}
        for gpu in site.gpus]
    site.alert()
    assert site.on(model) == [[1]]


@pytest.mark.parametrize('version, make', [(OLD, npu), (NEW, dcu)])
def test_nothing_goes_by_numbers_that_a_removal_has_shifted(site, make):
    site.plug(make(0), make(1), make(2))
    site.deploy('qwen', 0)
    site.deploy('bge', 2)
    site.chips = [removed(make(0)), make(1, index=0), make(2, index=1)]
    assert 'does not match' in site.changes_nothing(1)
    site.stack.detect(site.worker, site.chips[1:])
    assert site.changes_nothing(1) == (
        'bge: not moved, since the cards were renumbered under running instances\n')


@both
def test_a_good_dcu_that_gpustack_has_moved_up_is_not_taken_for_the_dead_one(site):
    site.plug(dcu(0), dcu(1), dcu(2))
    site.stack.detect(site.worker, [dcu(1, index=0), dcu(2, index=1)])
    site.deploy('qwen', 0)
    site.set(0)
    assert 'does not match' in site.changes_nothing(1)


@both
def test_dcus_are_told_apart_by_their_unique_ids(site):
    site.plug(*(dcu(n, uuid=f'GPU-{0xabc0 + n:016x}') for n in range(2)))
    model = site.deploy('qwen', 0)
    site.chips = [site.chips[0] | {'index': 1, 'nodes': []},
                  site.chips[1] | {'index': 0, 'nodes': []}]
    site.set(1)
    assert 'does not match' in site.changes_nothing(1)
    site.gpus[0]['uuid'], site.gpus[1]['uuid'] = site.gpus[1]['uuid'], site.gpus[0]['uuid']
    site.alert()
    assert site.on(model) == [[1]]


def test_an_instance_from_before_a_dcu_came_back_last_is_not_ended_while_it_runs(site):
    site.plug(dcu(0), dcu(1), dcu(2))
    model = site.deploy('qwen', 1)
    site.plug(dcu(0, index=2), dcu(1, index=0, jobs=[{'pid': 41}]), dcu(2, 'no', index=1))
    assert 'may be running on another card' in site.changes_nothing(1)
    site.stack.of(model)[0]['state'] = 'error'
    site.alert()
    assert site.on(model) == [[2]]


@pytest.mark.parametrize('version, make, dead', [(OLD, npu, 1), (NEW, dcu, 1), (NEW, npu, 0)])
def test_a_removal_that_shifts_nothing_is_no_obstacle(site, make, dead):
    site.plug(make(0), make(1))
    model = site.deploy('qwen', dead)
    site.chips[dead] = removed(make(dead))
    site.chips[1 - dead]['index'] = 0
    site.alert()
    assert site.on(model) == [[1 - dead]]


@both
def test_a_reboot_without_the_card_does_not_strand_what_was_moved(site):
    model = site.moved(0)
    site.plug(npu(1, index=0, physical_id=0))
    site.chips.append({'device': npu(0)['device'], 'chip': 0, 'vendor': 'ascend', 'usable': 'no',
                       'why': 'missing', 'jobs': []})
    site.alert()
    assert site.on(model) == [[0]]


@pytest.mark.parametrize('usable, why', [
    ('no', 'fenced'), ('no', 'maintenance'), ('no', 'test'), ('no', 'reset'), ('unknown', None)])
def test_a_chip_where_a_job_may_live_is_neither_left_nor_chosen(site, usable, why):
    site.deploy('qwen', 0)
    state = {'why': why} if why else {}
    site.set(0, usable, **state)
    assert site.changes_nothing() == ''
    site.set(0)
    site.set(1, usable, **state)
    assert 'no other card has room' in site.changes_nothing(1)


def test_nothing_is_done_in_observe_or_without_a_current_list(site):
    site.deploy('qwen')
    assert 'not current' in site.changes_nothing(1, delivery={'state_now': 'lost'})
    site.set(0)
    site.mode = 'observe'
    assert 'observe' in site.changes_nothing()
    site.mode, site.current = 'contain', False
    assert 'not current' in site.changes_nothing(1)
    site.host.write('/run/accelward/usable.json', '{')
    assert 'cannot read the list' in site.hook('sync', status=1).stdout
    assert not site.stack.changes


@pytest.mark.parametrize('obstacle', [
    lambda site: site.deploy('bge', 1, share=0.2),
    lambda site: site.deploy('unsized', 1, share=0),
    lambda site: site.gpus[1].update(name='910B4'),
    lambda site: site.gpus[1]['memory'].update(used=8 * GiB),
    lambda site: site.chips[1].update(jobs=[{'pid': 41}]),
    lambda site: site.worker['system_reserved'].update(vram=3 * GiB),
    lambda site: (site.gpus[1]['memory'].update(total=42 * GiB), site.deploy('bge', 1, share=0.3)),
], ids='claimed unsized other-model used stranger reserved larger'.split())
def test_a_card_without_room_is_not_chosen(site, obstacle):
    site.deploy('qwen', 0)
    obstacle(site)
    site.set(0)
    assert site.changes_nothing(1) == 'qwen: not moved, since no other card has room for it\n'


def test_a_smaller_card_is_not_chosen_since_the_engine_takes_a_share_of_it(site):
    site.deploy('qwen', 0, share=0.5)
    site.gpus[1]['memory']['total'] = 16 * GiB
    site.set(0)
    assert 'no other card has room' in site.changes_nothing(1)


def test_it_waits_for_a_returning_card_only_if_there_is_no_other(site):
    model, other = site.deploy('qwen', 0), site.deploy('bge', 1)
    site.set(0, returning=True)
    assert 'its own is being reset' in site.changes_nothing(1)
    other['replicas'] = 0
    site.stack.settle()
    site.alert()
    assert site.on(model) == [[1]]


@both
@pytest.mark.parametrize('neighbour, second_goes_to', [(0.1, 1), (0.4, 0)])
def test_two_deployments_are_not_promised_the_same_memory(site, neighbour, second_goes_to):
    first, second = site.deploy('a', 0, share=0.4), site.deploy('b', 0, share=0.4)
    site.deploy('c', 1, share=neighbour)
    site.set(0)
    assert ('b: would move' in site.changes_nothing(drill=True)) == (second_goes_to == 1)
    assert 'b: not moved, since GPUStack has yet to place a' in site.alert(1, settle=False)
    site.changes_nothing(1)
    site.stack.settle()
    site.alert(int(second_goes_to == 0))
    assert (site.on(first), site.on(second)) == ([[1]], [[second_goes_to]])


@both
def test_an_instance_on_two_cards_keeps_its_good_one_and_avoids_a_degraded_one(site):
    model = site.deploy('qwen', cards=2)
    site.set(0)
    assert 'no other card has room' in site.changes_nothing(1)
    site.plug(npu(0, 'no'), npu(1, jobs=[{'pid': 41}]), npu(2, degraded=True), npu(3))
    site.gpus[1]['memory']['used'] = 20 * GiB
    site.alert()
    assert site.on(model) == [[1, 3]]


def test_only_the_replicas_that_have_somewhere_to_go_are_replaced(site):
    duo = {'device': npu(0)['device']}
    site.plug(npu(0, name='npu0.0'), npu(1, name='npu0.1', chip=1, **duo), npu(2), npu(3))
    model = site.deploy('qwen', replicas=3)
    healthy = copy.deepcopy(site.stack.of(model)[2])
    site.set(0)
    site.set(1)
    assert 'no other card has room' in site.alert(1)
    assert site.on(model) == [[1], [2], [3]] and healthy in site.stack.instances
    assert model['gpu_selector'] == {'gpu_ids': ['kunpeng:cann:2', 'kunpeng:cann:3'],
                                     'gpus_per_replica': 1}
    site.changes_nothing(1)


@pytest.mark.parametrize('version, fields, reason', [
    (NEW, {'restart_on_error': False}, 'not to restart on error'),
    (NEW, {'env': {'ASCEND_RT_VISIBLE_DEVICES': '1'}}, 'with ASCEND_RT_VISIBLE_DEVICES'),
    (NEW, {'image_name': 'mindie:own'}, 'drop its image'),
    (NEW, {'worker_selector': {'rack': 'b'}}, 'worker selector'),
    (OLD, {'replicas': 2}, 'all replicas the same cards')])
def test_a_deployment_that_a_move_would_harm_is_left(site, fields, reason):
    site.plug(npu(0), npu(1), npu(2))
    site.deploy('qwen', **fields)
    site.set(0)
    assert reason in site.changes_nothing(1)


def test_a_custom_backend_keeps_its_image_and_waits_for_its_worker(site):
    model = site.deploy('qwen', backend='Custom', image_name='own:1', run_command='serve')
    site.set(0)
    site.worker['state'] = 'maintenance'
    assert 'the worker is maintenance' in site.changes_nothing(1)
    site.worker['state'] = 'ready'
    site.alert()
    assert (site.on(model), model['image_name'], model['run_command']) == ([[1]], 'own:1', 'serve')


def test_other_hosts_are_left_alone(site):
    twin = site.stack.add_worker('twin', ip='192.0.2.7')
    site.stack.detect(twin, [npu(0), npu(1)])
    theirs = site.stack.deploy('theirs', ['twin:cann:0'], share=0.3)
    site.set(0)
    assert site.changes_nothing() == ''
    site.stack.deploy('both', ['kunpeng:cann:0', 'twin:cann:1'], replicas=2)
    site.stack.of(theirs)[0]['distributed_servers']['subordinate_workers'] = [
        {'worker_id': site.worker['id'], 'gpu_type': 'cann', 'gpu_indexes': [0]}]
    assert site.changes_nothing(1).count('it also uses another host') == 2


@both
def test_every_page_is_read(site):
    site.plug(npu(0), npu(1), npu(2))
    model = site.deploy('qwen', 0)
    site.deploy('bge', 1)
    site.stack.detect(site.stack.add_worker('big', 'big', '192.0.2.7'), [npu(0)])
    crowd = site.stack.deploy('crowd', [site.stack.gpu_id(site.stack.workers[1], 0)], share=0.001,
                              replicas=120)
    site.set(0)
    site.stack.after = lambda method, path: (
        'instances?page=1' in path and site.stack.instances.remove(site.stack.of(crowd)[-1]))
    assert 'changed while it was read' in site.alert(1) and not site.stack.changes
    site.stack.after = no_fault
    site.alert()
    assert site.on(model) == [[2]]


@both
@pytest.mark.parametrize('when, method', [
    ('before', 'GET'), ('before', 'PUT'), ('after', 'PUT'), ('before', 'DELETE'),
    ('after', 'DELETE')])
def test_a_connection_that_breaks_at_any_step_is_a_retry(site, when, method):
    model = site.deploy('qwen')
    site.set(0)
    setattr(site.stack, when, failing(method, ConnectionError()))
    assert 'cannot reach GPUStack' in site.alert(1)
    setattr(site.stack, when, no_fault)
    site.alert()
    assert site.on(model) == [[1]]
    site.set(0, 'yes')
    site.stack.before = failing('PUT', Error(503, 'busy'))
    assert 'status 503' in site.alert(1)
    site.stack.before = no_fault
    site.alert()
    assert model['gpu_selector'] is None


@pytest.mark.parametrize('version', [OLD])
def test_a_refusal_ends_no_instance_and_holds_up_no_other_deployment(site):
    refused = site.deploy('gguf', share=0.3, backend='llama-box')
    refused['backend_parameters'].append('--tensor-split=1')
    model = site.deploy('qwen', 0, share=0.3)
    site.set(0)
    assert 'gguf: not moved, since GPUStack answered with status 400' in site.alert(1)
    assert (site.on(refused), site.on(model)) == ([[0]], [[1]])


def test_an_edit_during_the_run_is_not_overwritten(site):
    model = site.deploy('qwen')
    site.set(0)
    site.stack.after = lambda method, path: 'instances' in path and model.update(replicas=0)
    assert 'it is being changed' in site.alert(1) and not site.stack.changes


def test_nothing_is_changed_that_cannot_be_remembered(site):
    site.deploy('qwen')
    site.set(0)
    site.host.path(MOVES + '.new').mkdir()
    assert 'gpustack.json.new' in site.changes_nothing(1)


@pytest.mark.parametrize('edit', [
    {'gpu_selector': {'gpu_ids': ['kunpeng:cann:0', 'kunpeng:cann:1'], 'gpus_per_replica': 1}},
    {'env': {'A': 'b'}}, {'replicas': 2}, {'created_at': '2026-02-01T00:00:00Z'}])
def test_what_the_operator_has_changed_is_not_given_back(site, edit):
    site.moved(0).update(edit)
    site.set(0, 'yes')
    assert 'changed since it was moved, so not given back to kunpeng:cann:0' in (
        site.changes_nothing())
    assert json.loads(site.host.path(MOVES).read_text()) == {'format': 1, 'moves': {}}


def test_a_stopped_deployment_is_given_back_once_the_card_is_usable(site):
    model = site.moved(0)
    model['replicas'] = 0
    site.set(0, why='maintenance')
    assert 'not yet in service' in site.changes_nothing(1)
    site.set(0, 'yes')
    site.alert()
    assert (model['gpu_selector'], model['replicas']) == (site.choice, 0)


def test_the_first_choice_outlasts_a_second_move(site):
    site.plug(npu(0), npu(1), npu(2))
    model = site.moved(0)
    site.set(1)
    site.alert()
    site.set(0, 'yes')
    site.alert()
    assert (site.on(model), model['gpu_selector']) == ([[2]], site.choice)


@pytest.mark.parametrize('pins', [[], [0]])
def test_a_forgotten_card_is_not_chosen_again(site, pins):
    model = site.moved(*pins)
    site.plug(npu(1))
    site.alert(update='card_forgotten')
    assert model['gpu_selector'] == (
        {'gpu_ids': ['kunpeng:cann:1'], 'gpus_per_replica': 1} if pins else None)


@pytest.mark.parametrize('home_is_taken', [False, True])
def test_an_instance_that_fails_where_it_was_put_goes_home_if_there_is_room(site, home_is_taken):
    model = site.moved(0)
    site.stack.of(model)[0]['state'] = 'error'
    if home_is_taken:
        site.deploy('bge', 0)
    site.set(0, 'yes')
    site.alert()
    assert site.on(model) == [[int(home_is_taken)]]


@pytest.mark.parametrize('text', ['{"format": 1, "mo', '{"format": 2, "moves": {}}'])
def test_a_damaged_record_is_kept_and_stops_no_move(site, text):
    site.host.write(MOVES, text)
    site.moved()
    assert site.host.path(MOVES + '.unread').read_text() == text


def test_a_drill_checks_the_key_and_says_what_it_would_do(site):
    site.deploy('qwen')
    assert site.changes_nothing(drill=True) == (
        'the key works; qwen: would move to kunpeng:cann:1\n')
    assert site.changes_nothing(drill=True, language='zh_CN') == (
        '密钥有效；qwen：将迁移到 kunpeng:cann:1\n')
    assert 'nothing to move' in site.changes_nothing(drill=True, device=npu(1)['device'])
    site.deploy('bge')
    assert 'no other card has room' in site.changes_nothing(drill=True)
    assert not site.host.path(MOVES).exists()
    site.stack.before = failing('GET', Error(401, ''))
    assert 'does not accept the key' in site.changes_nothing(1, drill=True)


def test_the_daemons_drill_reaches_the_hook(site):
    site.host.add_card(npu(0)['device'])
    site.host.path(LINK).unlink()
    site.host.add_hook('gpustack', f'exec {HOOK} --root {site.host.root}')
    daemon = Program(BINARIES / 'accelwardd', '--root', site.host.root)
    with open(site.host.path('/log'), 'w') as log, daemon.start(stderr=log) as process:
        try:
            process.log = Path(log.name)
            site.host.wait_for_daemon(process)
            wait_for(site.host.path('/run/accelward/usable.json').exists, 'the list')
            output = ' '.join(site.ctl('drill').stdout.split())
            assert 'the key works; the mode is observe' in output
        finally:
            process.terminate()


def test_the_journal_hears_of_a_move_and_once_of_an_obstacle(site):
    site.deploy('问\033[2J\n答', 0, share=0.6)
    site.deploy('b', 0, share=0.3, restart_on_error=False)
    site.set(0)
    lines = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as journal:
        journal.bind(str(site.host.path('/dev/log')))
        site.alert(1, language='zh_CN')
        site.alert(1, delivery={'attempt': 2})
        with contextlib.suppress(BlockingIOError):
            while True:
                lines.append(journal.recv(999, socket.MSG_DONTWAIT).decode())
    assert lines == ['<29>accelward-gpustack: 问 [2J 答：已迁移到 kunpeng:cann:1',
                     '<29>accelward-gpustack: b：未迁移，因为它被设置为出错时不重启']


def test_the_key_is_roots_and_goes_nowhere_else(site):
    assert site.host.path(SETTINGS).stat().st_mode & 0o777 == 0o600
    assert [key for _, path, key in site.stack.requests if path == '/version'] == [None]
    site.deploy('qwen', env={'HF_TOKEN': 'hf_secret'})
    site.set(0)
    with GPUStack(NEW) as elsewhere:
        site.stack.before = failing('GET', Error(307, f'{elsewhere.url}/v2/models'))
        assert 'redirects' in site.changes_nothing(1)
        site.stack.before = no_fault
        site.enable(env={'http_proxy': elsewhere.url})
        assert not elsewhere.requests
    site.stack.before = failing('GET', Error(400, f'bad header: Bearer {KEY}'))
    assert 'Bearer ***' in site.alert(1)
    site.stack.before = failing('PUT', Error(422, "input: {'HF_TOKEN': 'hf_secret'}"))
    assert 'hf_secret' not in site.alert(1)
    site.host.path(SETTINGS).chmod(0o644)
    assert 'others than root can read' in site.changes_nothing(1)


def is_on(site: Site) -> bool:
    [on] = [row['on'] for row in site.ctl.json('enable')['targets'] if row['name'] == 'gpustack']
    assert on == site.host.path(LINK).exists() == site.host.path(SETTINGS).exists()
    return on


def test_disable_gives_back_and_takes_the_key_away(site):
    model = site.moved(0)
    assert is_on(site) and site.host.path(LINK).resolve() == site.host.path(SHIPPED)
    assert 'qwen: given back to kunpeng:cann:0' in site.ctl('disable', 'gpustack').stdout
    assert (site.on(model), model['gpu_selector']) == ([[1]], site.choice) and not is_on(site)
    assert site.ctl('disable', 'all').stdout == ''


def test_disable_names_what_it_cannot_give_back_and_remembers_it(site):
    model = site.moved(0)
    site.stack.before = failing('GET', ConnectionError())
    notes = site.ctl.json('disable', 'all', env={'LC_ALL': 'zh_CN.UTF-8'})['notes']
    assert 'yours was kunpeng:cann:0' in notes[1] and not is_on(site)
    site.stack.before = no_fault
    assert 'out of service already' in site.enable().stdout
    site.ctl('disable', 'gpustack')
    assert model['gpu_selector'] == site.choice


@pytest.mark.parametrize('end', ['/', '/v1', '/#/models/deployments'])
def test_enable_takes_a_pasted_url_and_a_key_saved_on_windows(bare, end):
    bare.host.write('/etc/accelward.conf', '[hooks]\nfolder = /opt/hooks\n')
    file = bare.host.write('/key.txt', f'\ufeff{KEY}\r\n')
    result = bare.ctl('enable', 'gpustack', bare.stack.url + end, '--key-file', file,
                      env={'LC_ALL': 'zh_CN.UTF-8'})
    assert '本机是它的 worker kunpeng' in result.stdout
    assert bare.host.path('/opt/hooks/gpustack').is_symlink()


@pytest.mark.parametrize('url, key, words', [
    ('{}', USERS_KEY, 'as an administrator'), ('{}', 'gpustack_a_b', 'does not accept'),
    ('{}', '', 'API key alone'), ('{}', f'{KEY}\n{KEY}', 'API key alone'),
    ('{}', 'k' * 2000, 'API key alone'), ('{}/grafana', KEY, "not GPUStack's"),
    (KEY, KEY, 'http://HOST'), (f'{{}}?key={KEY}', KEY, 'http://HOST'),
    (f'http://admin:{KEY}@127.0.0.1', KEY, 'http://HOST'), ('{}x', KEY, 'http://HOST'),
    (None, KEY, "give GPUStack's URL")], ids=range(11))
def test_enable_refuses_bad_input_and_sets_up_nothing(bare, url: Optional[str], key, words):
    result = bare.ctl('enable', 'gpustack', *([url.format(bare.stack.url)] if url else []),
                      input=key, status=2)
    assert words in result.stderr and KEY not in result.stderr and not is_on(bare)


def test_enable_does_not_replace_an_operators_own_hook(bare):
    own = bare.host.add_hook('gpustack', 'echo mine')
    assert 'a hook of your own' in bare.enable(status=2).stderr
    bare.ctl('disable', 'gpustack')
    assert 'mine' in own.read_text()


@pytest.mark.parametrize('version', ['v0.6.2', 'v3.0.0'])
def test_enable_refuses_a_release_that_is_not_known(bare):
    assert 'only 0.7 and 2.x' in bare.enable(status=2).stderr


def test_a_worker_that_cannot_be_recognised_must_be_named(bare):
    bare.stack.add_worker('other', hostname='other')
    assert 'is the worker kunpeng' in bare.enable('--worker', 'other', status=2).stderr
    bare.worker.update(hostname='3f2a9c1d0b7e', ip='192.0.2.9')
    assert 'one of: kunpeng, other' in bare.enable(status=2).stderr
    bare.enable('--worker', 'kunpeng')
    bare.moved()


def test_the_hook_is_python_3_6_and_has_chinese_for_all_that_it_says():
    def placeholders(text: str) -> set:
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    tree = ast.parse(HOOK.read_text(), feature_version=(3, 6))
    [chinese] = [ast.literal_eval(node.value) for node in tree.body
                 if isinstance(node, ast.Assign) and node.targets[0].id == 'CHINESE']
    said = [node.args[0] for node in ast.walk(tree)
            if isinstance(node, ast.Call) and getattr(node.func, 'id', '') == 'say']
    said += [pair.elts[1] for node in ast.walk(tree) if isinstance(node, ast.For)
             and ast.unparse(node.target) == '(applies, reason)' for pair in node.iter.elts]
    assert {node.value for node in said if isinstance(node, ast.Constant)} == set(chinese)
    assert all(placeholders(text) == placeholders(chinese[text]) for text in chinese)
