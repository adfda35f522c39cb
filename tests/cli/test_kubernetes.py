"""accelwardctl enable kubernetes and its service, against a mock. tests/fleet has a real one."""
import json
import threading
import time

import pytest

from fixture_host import REPOSITORY, wait_for
from kubernetes_mock import MAPS, TOKEN, Api, make_certificate, secret_of
from kubernetes_support import ADDRESS, HYGON, LEVELS, Cards, hcu, running, slice_spec
from usable_support import USABLE, dcu, npu

FOLDER = '/etc/accelward.kubernetes'
HCU0, HCU1 = hcu(0)['name'], hcu(1)['name']


@pytest.fixture(scope='module')
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp('certificate'))


@pytest.fixture
def api(certificate):
    with Api(certificate) as server:
        server.slices = [slice_spec([hcu(0), hcu(1)]), slice_spec([hcu(0)], node='n2')]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def cards(host):
    with Cards(host.root) as made:
        yield made


@pytest.fixture
def enable(ctl, api, certificate):
    def run(url=api.url, node='n1', secret=secret_of(certificate), **options):
        done = ctl('enable', 'kubernetes', url, '--node', node, input=secret, **options)
        assert TOKEN[-40:] not in done.stdout + done.stderr
        return done.stdout + done.stderr
    return run


@pytest.fixture
def service(ctl, api, enable, tmp_path):
    def start(*options):
        return running(ctl, start.log, *options)

    enable()
    api.requests.clear()
    start.log = tmp_path / 'service.log'
    yield start
    if start.log.exists():
        assert TOKEN[-40:] not in start.log.read_text()


def wait_state(api, taints=(), separated=()):
    wait_for(lambda: (api.taints(), api.separated()) == (list(taints), list(separated)),
             f'{taints} and {separated}')


def wait_passes(api, count):
    """Each ends by reading the ConfigMap."""
    wait_for(lambda: api.requests.count(('GET', f'{MAPS}/n1')) >= count, f'{count} passes')


def wait_log(service, text):
    wait_for(lambda: text in service.log.read_text(), text)


def is_on(ctl):
    return {'name': 'kubernetes', 'on': True} in ctl.json('enable')['targets']


def without(chip, *keys):
    return {key: value for key, value in chip.items() if key not in keys}


def by_address(name, number):
    return {'name': name, 'attributes': {ADDRESS: {'string': dcu(number)['device']}}}


def test_enable_keeps_the_token_for_root_and_says_what_is_covered(ctl, host, api, cards, enable):
    api.slices[0] = slice_spec([by_address('gpu-0', 0)], driver='gpu.example.com')
    cards.set(dcu(0), dcu(1), npu(2), mode='observe')
    said = enable()
    assert 'Card 0000:01:00.0 is the DRA device gpu-0.' in said
    assert 'Card 0000:02:00.0 is not covered' in said
    assert 'publicCustomization.json' in said and 'The mode is observe' in said
    assert [(file.name, file.stat().st_mode & 0o777) for file in host.path(FOLDER).iterdir()
            if TOKEN in file.read_text()] == [('account.json', 0o600)]
    assert is_on(ctl) and api.writes() == []
    assert 'set up as the node n1' in enable(node='n2', status=2)


def test_enable_refuses_what_cannot_work_and_leaves_nothing(
        host, api, enable, certificate, tmp_path):
    for options, text in [
        ({'url': api.url.replace('https', 'http')}, 'such as https://'),
        ({'node': 'n1/../n2'}, "a node's name"), ({'node': 'n' * 64}, "a node's name"),
        ({'node': ''}, "a node's name"), ({'node': 'n9'}, 'no node n9'),
        ({'secret': 'kind: Secret\n'}, '-o json'), ({'secret': '{"kind": "Secret"}'}, 'no valid'),
        ({'secret': secret_of(certificate, 'a\r\nHost: b')}, 'no valid token'),
        ({'secret': secret_of(certificate, 'revoked')}, 'does not accept the token'),
        ({'secret': secret_of(make_certificate(tmp_path))}, 'certificate'),
    ]:
        assert text in enable(status=2, **options)
        assert not host.path(FOLDER).exists()
    api.refuses = lambda _, path: 'devicetaintrules' in path
    assert 'status 403: forbidden ?[2J' in enable(status=2)


def test_a_taint_follows_its_card_and_evicts_only_where_no_job_lives(api, cards, service):
    others = {'metadata': {'name': 'x', 'labels': {'accelward.io/node': 'n2'}},
              'spec': {'deviceSelector': {'device': 'other'}, 'taint': {'effect': 'NoSchedule'}}}
    api.rules['x'] = others
    whys = {'failed': 'NoExecute', 'lost': 'NoExecute', 'missing': 'NoExecute', 'gone': 'NoExecute',
            **dict.fromkeys(['fenced', 'maintenance', 'test', 'reset', 'new'], 'NoSchedule')}
    cards.set(*(dcu(number, 'no') | {'why': why} for number, why in enumerate(whys)),
              dcu(10), dcu(11, 'unknown'))
    with service():
        wait_state(api, [(hcu(number)['name'], effect) for number, effect
                         in enumerate(whys.values())] + [('other', 'NoSchedule')])
        rule = api.rules['accelward-n1-1']
        assert rule['spec']['deviceSelector'] == {'driver': HYGON, 'pool': 'n1', 'device': HCU0}
        assert rule['metadata']['ownerReferences'] == [
            {'apiVersion': 'v1', 'kind': 'Node', 'name': 'n1', 'uid': 'uid-1'}]
        # The first is under test, and the others are back or forgotten.
        api.requests.clear()
        cards.set(dcu(0, 'no') | {'why': 'test'}, dcu(1))
        wait_state(api, [(HCU0, 'NoSchedule'), ('other', 'NoSchedule')])
        assert api.writes()[0] == 'POST'
        cards.set(dcu(0, 'no'), npu(1, 'no'), mode='observe')
        wait_state(api, [('other', 'NoSchedule')])


@pytest.mark.parametrize('versions', [
    {'v1beta1': ['resourceslices'], 'v1alpha3': ['devicetaintrules']},
    {'v1': ['resourceslices'], 'v1beta2': ['resourceslices', 'devicetaintrules']},
    {'v1': ['resourceslices', 'devicetaintrules']}])
def test_another_drivers_devices_are_found_by_address_in_any_version(api, cards, service, versions):
    def published(*devices, **options):
        if 'v1beta1' in versions:
            devices = [{'name': each['name'], 'basic': without(each, 'name')} for each in devices]
        return slice_spec(devices, 'gpu.example.com', **{'pool': 'n1/gpus', **options})

    api.versions = versions
    api.slices = [published(by_address('old', 0)),
                  published(by_address('x', 0), node='n2', pool='p'),
                  published(by_address('a', 0), by_address('b', 0), by_address('c', 1),
                            generation=2),
                  published(by_address('', 2), {'name': 'd'}, pool='q')]
    cards.set(dcu(0, 'no'), dcu(1), dcu(2, 'no'))
    with service():
        wait_log(service, 'Card 0000:03:00.0 is out of service and is not tainted')
    assert api.taints() == [('a', 'NoExecute'), ('b', 'NoExecute')]
    assert {rule['spec']['deviceSelector']['pool'] for rule in api.rules.values()} == {'n1/gpus'}


def test_a_dropped_device_stays_tainted_until_its_name_goes_to_another_card(api, cards, service):
    api.slices = [slice_spec([by_address('gpu-0', 0), by_address('gpu-1', 1)], 'gpu.example.com')]
    cards.set(dcu(0, 'no') | {'why': 'fenced'}, dcu(1))
    with service():
        wait_state(api, [('gpu-0', 'NoSchedule')])
        api.slices = []
        cards.set(dcu(0, 'no'), dcu(1))
        wait_state(api, [('gpu-0', 'NoExecute')])
    api.slices = [slice_spec([by_address('gpu-0', 1)], 'gpu.example.com')]
    with service():
        wait_state(api)


def test_one_dead_chip_of_two_evicts_only_where_chips_are_told_apart(api, cards, service):
    api.slices = [slice_spec([by_address('duo', 0)], 'npu.example.com')]
    cards.set(npu(0), npu(0, 'no', chip=1, physical_id=1))
    with service():
        wait_state(api, [('duo', 'NoSchedule')], [(1, 'SeparateNPU')])


def test_without_device_taints_clusterd_is_still_told(api, cards, service):
    api.versions = {}
    cards.set(dcu(0, 'no'), npu(1, 'no'), without(npu(2, 'no'), 'physical_id'), npu(32, 'no'))
    with service('--json'):
        wait_state(api, separated=[(1, 'SeparateNPU')])
        wait_log(service, 'Card 0000:21:00.0 is out of service and ClusterD is not told')
    assert [json.loads(line)['problem'] for line in service.log.read_text().splitlines()] == [
        False, True, True, True]
    assert 'Card 0000:03:00.0 is out of service and ClusterD is not' in service.log.read_text()
    assert service.log.read_text().count('serves no DeviceTaintRule') == 1


def test_clusterd_gets_each_change_even_if_it_reads_only_the_last(api, cards, service):
    cards.set(npu(0, 'no'), npu(1, 'no'), npu(2))
    with service():
        wait_state(api, separated=[(0, 'SeparateNPU'), (1, 'SeparateNPU')])
        for count, chips in enumerate([[npu(0), npu(1, 'no') | {'why': 'test'}],
                                       [npu(0, 'no'), npu(1, 'no') | {'why': 'fenced'}]], 1):
            cards.set(*chips)
            wait_for(lambda: len(api.unread) == count, 'a message')
        del api.unread[0]
        assert api.separated() == [(0, 'SeparateNPU'), (1, 'PreSeparateNPU')]
        assert 'ownerReferences' not in api.maps['n1']['metadata']
        wait_for(lambda: service.log.read_text().count('Published') == 4, 'the end of the pass')
        api.maps.clear()
        cards.set(npu(0), npu(1))
        wait_state(api)


def test_a_message_is_repeated_and_keeps_the_latest_hundred_faults(api, cards, service):
    cards.set(npu(0, 'no'))
    with service():
        wait_state(api, separated=[(0, 'SeparateNPU')])
    message = json.loads(api.maps['n1']['data']['PublicFault'])
    message['timestamp'] -= 301_000
    message['faults'] += [message['faults'][0] | {'faultId': f'old-fault-{number}',
                                                  'assertion': 'recover'} for number in range(99)]
    api.maps['n1']['data']['PublicFault'] = json.dumps(message)
    with service():
        wait_for(lambda: api.unread, 'the repeat')
        assert json.loads(api.unread[0]['data']['PublicFault'])['faults'] == message['faults']
        cards.set(npu(0), npu(1, 'no'))
        wait_state(api, separated=[(1, 'SeparateNPU')])
    assert 'old-fault-97' in str(api.maps) and 'old-fault-98' not in str(api.maps)


def test_a_missing_card_keeps_its_fault_until_a_good_chip_has_its_number(api, cards, service):
    missing = without(npu(0, 'no'), 'physical_id', 'index') | {'why': 'missing'}
    cards.set(npu(0, 'no') | {'why': 'fenced'}, npu(1))
    with service():
        wait_state(api, separated=[(0, 'PreSeparateNPU')])
        cards.set(npu(1), missing)
        wait_state(api, separated=[(0, 'SeparateNPU')])
        cards.set(npu(1, physical_id=0), missing)
        wait_state(api)


BOTH = [(HCU0, 'NoExecute')], [(1, 'SeparateNPU')]


def test_a_reboot_changes_nothing_until_the_cards_are_known(host, api, cards, service):
    cards.set(dcu(0, 'no'), npu(1, 'no'))
    with service():
        wait_state(api, *BOTH)
    cards.stop_daemon()
    host.path(USABLE).unlink()
    api.requests.clear()
    with service():
        wait_passes(api, 1)
        cards.set(dcu(0, 'unknown'), npu(1, 'unknown'))
        wait_passes(api, 2)
        cards.set(dcu(0, 'no'), npu(1, 'no'))
        wait_passes(api, 3)
        asked = len(api.requests)
        time.sleep(1.2)
        assert len(api.requests) == asked and api.writes() == []
        cards.set(dcu(0, serial='NEW'), npu(1, serial='NEWER'))
        wait_state(api)


@pytest.mark.parametrize('doubt', ['stopped', 'damaged', 'unknown'])
def test_what_nobody_vouches_for_is_taken_back(host, api, cards, service, doubt):
    cards.set(dcu(0, 'no'), npu(1, 'no'))
    with service('--hold', '1s'):
        wait_state(api, *BOTH)
        if doubt == 'unknown':
            cards.set(dcu(0, 'unknown'), npu(1, 'unknown'))
        else:
            cards.stop_daemon()
        if doubt == 'damaged':
            host.path(USABLE).write_text('{"format": 1, "chi')
        wait_state(api)


def test_an_outage_is_logged_once_and_made_up_for(api, cards, service):
    cards.set(dcu(0, 'no'), npu(1, 'no'))
    with service():
        wait_state(api, *BOTH)
        wait_log(service, 'Published')
        api.down = True
        api.requests.clear()
        cards.set(dcu(0), npu(1))
        wait_for(lambda: len(api.requests) >= 2, 'a second try')
        api.down = False
        wait_state(api)
        wait_log(service, 'takes our requests again')
    assert service.log.read_text().count('cannot be reached') == 1


def test_a_refused_taint_leaves_the_old_one_and_holds_up_nothing_else(api, cards, service):
    cards.set(dcu(0, 'no') | {'why': 'fenced'}, dcu(1, 'no'))
    with service():
        wait_state(api, [(HCU0, 'NoSchedule'), (HCU1, 'NoExecute')])
        api.refuses = lambda method, path: method == 'POST' and 'taint' in path
        cards.set(dcu(0, 'no'), dcu(1), npu(2, 'no'))
        wait_state(api, [(HCU0, 'NoSchedule')], [(2, 'SeparateNPU')])


def test_disable_takes_everything_back(ctl, host, api, cards, service):
    cards.set(dcu(0, 'no'), npu(1, 'no'))
    with service():
        wait_state(api, *BOTH)
    assert 'Took a NoExecute taint back' in ctl('disable', 'all').stdout
    assert (api.taints(), api.separated()) == ([], [])
    assert not host.path(FOLDER).exists() and ctl('disable', 'all').stdout == ''
    assert 'enable kubernetes' in ctl('kubernetes', status=2).stderr


def test_a_disable_during_an_outage_is_finished_by_the_service(ctl, host, api, cards, service):
    cards.set(dcu(0, 'no'), npu(1, 'no'))
    with service():
        wait_state(api, *BOTH)
    api.down = True
    assert 'keeps trying' in ctl('disable', 'kubernetes').stdout and not is_on(ctl)
    api.down = False
    with service() as process:
        assert process.wait(60) == 0
    assert (api.taints(), api.separated()) == ([], []) and not host.path(FOLDER).exists()


@pytest.mark.parametrize('damaged', [False, True])
def test_disable_can_give_up(ctl, host, api, service, damaged):
    api.down = True
    if damaged:
        host.path(f'{FOLDER}/account.json').write_text('{')
    else:
        ctl('disable', 'kubernetes')
    assert 'Take them back by hand' in ctl('disable', 'kubernetes').stdout
    assert not host.path(FOLDER).exists()


def test_the_manual_has_the_codes_under_their_levels():
    manual = (REPOSITORY / 'docs/kubernetes.md').read_text()
    for code, level in LEVELS.items():
        assert f'| `"{code}"` | `publicFaultCode.{level}Codes` |' in manual
