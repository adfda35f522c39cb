"""Single cards and the cordon hook, with a real API server, scheduler and controller manager."""
import base64
import json
import re
import subprocess

import pytest

from cluster import BIN, URL, apply_strictly, client, start_api_server, start_control_plane
from fixture_host import Program, wait_for
from kubernetes_support import HYGON, Cards, ClusterD, hcu, running, slice_spec, taints_of
from rig.host import ROOT
from test_examples import edited
from usable_support import dcu, npu

HCU = [hcu(number)['name'] for number in range(3)]


def get(kubectl, *what):
    return json.loads(kubectl('get', '-o', 'json', *what).stdout)


def create(kubectl, version, kind, metadata, spec, *options, **how):
    return kubectl('create', '-f-', *options, **how, input=json.dumps(
        {'apiVersion': version, 'kind': kind, 'metadata': metadata, 'spec': spec}))


@pytest.fixture
def cards(host):
    with Cards(host.root) as made:
        yield made


@pytest.fixture
def kubectl(serve, tmp_path):
    admin = start_control_plane(serve, tmp_path)
    apply_strictly(admin, ROOT / 'packaging/fleet/kubernetes-cards.yaml')
    create(admin, 'resource.k8s.io/v1', 'DeviceClass', {'name': 'hcu'}, {})
    create(admin, 'resource.k8s.io/v1', 'ResourceSlice', {'name': 'n1'},
           slice_spec([hcu(number) for number in range(3)]))
    create(admin, 'resource.k8s.io/v1', 'ResourceClaimTemplate', {'name': 'card'}, {'spec': {
        'devices': {'requests': [{'name': 'card', 'exactly': {'deviceClassName': 'hcu'}}]}}})
    return admin


@pytest.fixture
def secret(kubectl):
    name = '-n', 'accelward', 'secret', 'accelward'
    return wait_for(lambda: 'data' in (now := get(kubectl, *name)) and now, 'the token')


@pytest.fixture
def service(ctl, secret, tmp_path):
    ctl('enable', 'kubernetes', URL, '--node', 'n1', input=json.dumps(secret))
    yield lambda *options: running(ctl, tmp_path / 'service.log', *options)
    print((tmp_path / 'service.log').read_text())


def wait_taints(kubectl, *taints):
    wait_for(lambda: taints_of(get(kubectl, 'devicetaintrules')['items']) == list(taints), taints)


def add_pod(kubectl, name):
    wait_for(lambda: kubectl('get', 'sa', 'default', status=None).returncode == 0, 'an account')
    create(kubectl, 'v1', 'Pod', {'name': name}, {
        'terminationGracePeriodSeconds': 0, 'containers': [{'name': 'c', 'image': 'none'}],
        'resourceClaims': [{'name': 'card', 'resourceClaimTemplateName': 'card'}]})


def placed(kubectl):
    """The device of each pod that is bound to the node and is not being deleted."""
    items = get(kubectl, 'pods,resourceclaims')['items']
    pods = {each['metadata']['name'] for each in items if each['kind'] == 'Pod'
            and 'nodeName' in each['spec'] and 'deletionTimestamp' not in each['metadata']}
    return {user['name']: claim['status']['allocation']['devices']['results'][0]['device']
            for claim in items for user in claim['status'].get('reservedFor', [])
            if user['name'] in pods}


def start_pod(kubectl, name):
    add_pod(kubectl, name)
    return wait_for(lambda: placed(kubectl).get(name), f'a card for {name}')


def wait_event(kubectl, pod, text):
    wait_for(lambda: text in kubectl('get', 'events', '--field-selector',
                                     f'involvedObject.name={pod}').stdout, f'{text} for {pod}')


def with_one_out(device, why):
    return [dcu(number, 'no') | {'why': why} if name == device else dcu(number)
            for number, name in enumerate(HCU)]


def test_only_the_failed_cards_pod_moves_and_the_card_comes_back(kubectl, cards, service):
    cards.set(*with_one_out(None, None))
    with service():
        bad, good = start_pod(kubectl, 'victim'), start_pod(kubectl, 'bystander')
        [spare] = set(HCU) - {bad, good}
        cards.set(*with_one_out(bad, 'lost'))
        wait_for(lambda: placed(kubectl) == {'bystander': good}, 'the eviction')
        wait_for(lambda: len(get(kubectl, 'resourceclaims')['items']) == 1, 'the card to be free')
        assert start_pod(kubectl, 'next') == spare
        add_pod(kubectl, 'waiting')
        wait_event(kubectl, 'waiting', 'cannot allocate all claims')
        assert 'waiting' not in placed(kubectl)
    # The host reboots, and comes back with the card well.
    cards.set(*with_one_out(None, None))
    with service():
        wait_for(lambda: placed(kubectl) == {'bystander': good, 'next': spare, 'waiting': bad},
                 'the card to be given out again')

        # A fence keeps new pods off, and evicts none.
        cards.set(*with_one_out(good, 'fenced'))
        wait_taints(kubectl, (good, 'NoSchedule'))
        cards.set(*(dcu(number, 'no') | {'why': 'failed' if name == spare else 'fenced'}
                    for number, name in enumerate(HCU)))
        wait_for(lambda: 'next' not in placed(kubectl), 'the second eviction')
        assert placed(kubectl) == {'bystander': good, 'waiting': bad}
    assert 'unschedulable' not in get(kubectl, 'node', 'n1')['spec']


def test_a_card_that_its_driver_has_dropped_is_not_offered_when_it_is_listed_again(
        kubectl, cards, service):
    def publish(generation, numbers):
        kubectl('patch', 'resourceslice', 'n1', '--type=merge', '-p', json.dumps(
            {'spec': slice_spec([hcu(number) for number in numbers], generation=generation)}))

    publish(2, [1])
    cards.set(dcu(0, 'no'), dcu(1))
    with service():
        wait_taints(kubectl, (HCU[0], 'NoExecute'))
        publish(3, [0, 1])
        assert start_pod(kubectl, 'first') == HCU[1]
        add_pod(kubectl, 'second')
        wait_event(kubectl, 'second', 'cannot allocate all claims')


def test_nothing_stays_tainted_for_good(ctl, kubectl, cards, service):
    def wait_separated(*wanted):
        def agrees():
            for each in get(kubectl, 'cm', '-A', '-l', 'mc-consumer-publicfault=true')['items']:
                clusterd.read(each)
            return clusterd.separated() == list(wanted)
        wait_for(agrees, wanted)

    def fail():
        cards.set(dcu(0, 'no'), dcu(1), npu(5, 'no'))
        wait_taints(kubectl, (HCU[0], 'NoExecute'))
        wait_separated((5, 'SeparateNPU'))

    def assert_clean():
        wait_taints(kubectl)
        wait_separated()

    clusterd = ClusterD()
    with service('--hold', '1s'):
        fail()
        cards.stop_daemon()
        assert_clean()
        fail()

    # The manual's commands, for a host that cannot do it.
    manual = (ROOT / 'docs/kubernetes.md').read_text()
    [commands] = re.findall(r'```sh\n(kubectl delete devicetaintrules.*?)```', manual, re.S)
    Program('sh', '-ec', commands.replace('gpu-7', 'n1'))(env={
        'PATH': f'{BIN}:/usr/bin', 'HOME': str(ctl.command[-1]),
        'KUBECONFIG': kubectl.command[1].partition('=')[2]})
    assert_clean()

    with service():
        fail()
    kubectl('delete', 'node', 'n1')
    wait_taints(kubectl)
    ctl('disable', 'kubernetes')
    assert_clean()


def test_the_account_can_do_nothing_else(kubectl, secret, tmp_path):
    def rule(who, selector, labels={'accelward.io/node': 'n1'},
             key='accelward.io/out-of-service', name='r'):
        spec = {'taint': {'key': key, 'effect': 'NoExecute'}}
        return create(who, 'resource.k8s.io/v1alpha3', 'DeviceTaintRule',
                      {'name': name, 'labels': labels},
                      spec if selector is None else spec | {'deviceSelector': selector},
                      *(['--dry-run=server'] if who is account else []), status=None).stderr

    account = client(tmp_path, 'account', base64.b64decode(secret['data']['token']).decode())
    whole = {'driver': HYGON, 'pool': 'n1', 'device': HCU[0]}
    wait_for(lambda: 'must name the driver' in rule(account, {}), 'the policy')
    assert rule(account, whole) == ''
    for selector in None, *({key: whole[key] for key in whole if key != part} for part in whole):
        assert 'must name the driver' in rule(account, selector)
    assert 'has the label' in rule(account, whole, labels={})
    assert 'only set the taint' in rule(account, whole, key='example.com/other')
    assert rule(kubectl, {'driver': 'other.example.com'}, labels={}, name='admins') == ''
    assert 'has the label' in account('delete', 'devicetaintrule', 'admins', status=1).stderr
    for command in ('label devicetaintrule admins accelward.io/node=n1', 'cordon n1', 'get pods',
                    'delete node n1', 'delete resourceslice n1',
                    '-n accelward get secret accelward',
                    '-n accelward create token accelward', '-n kube-system create cm x',
                    '-n accelward delete cm n1', '-n accelward run p --image=none',
                    'delete --raw /apis/resource.k8s.io/v1alpha3/devicetaintrules'):
        assert 'cannot' in account(*command.split(), status=None).stderr.partition('forbidden')[2]


def test_the_kubelets_credentials_cordon_and_uncordon(serve, tmp_path, ctl, cards, on_path):
    def run(state_now, update='', drill='0'):
        cards.set(dcu(0, 'yes' if state_now == 'ok' else 'no'))
        Program('sh', hook)(env=env | {
            'ACCELWARD_MODE': 'contain', 'ACCELWARD_DRILL': drill,
            'ACCELWARD_STATE_NOW': state_now, 'ACCELWARD_UPDATE': update})
        return state()

    def state():
        node = get(admin, 'node', 'n1')
        return (node['spec'].get('unschedulable', False),
                'accelward.io/cordoned' in node['metadata'].get('annotations', {}))

    admin, copy = start_api_server(serve, tmp_path), tmp_path / 'uncordon'
    on_path('accelwardctl', *ctl.command)
    on_path('systemctl', 'true')
    env = {'PATH': f'/usr/local/bin:{BIN}:/usr/bin', 'HOME': str(tmp_path)}
    hook = edited('cordon', tmp_path, node='n1', kubeconfig=tmp_path / 'kubelet', copy=copy,
                  look_seconds=1)
    before = get(admin, 'node', 'n1')['spec']
    assert run('lost', drill='1') == (False, False)
    assert run('lost') == run('failed') == run('lost', 'closed') == (True, True)
    assert run('ok', 'card_back') == (False, False)
    assert get(admin, 'node', 'n1')['spec'] == before

    # With no alert, as after a reboot.
    run('lost')
    cards.set(dcu(0))
    subprocess.run(['sh', copy, 'wait'], env=env, check=True, timeout=120)
    assert state() == (False, False)

    # An administrator's cordon: from before, in place of ours, or ours taken over.
    admin('cordon', 'n1')
    assert run('lost') == run('ok', 'closed') == (True, False)
    for steps in (['uncordon n1', 'cordon n1'], ['annotate node n1 accelward.io/cordoned-']):
        admin('uncordon', 'n1')
        assert run('lost') == (True, True)
        for step in steps:
            admin(*step.split())
        assert run('ok', 'closed') == (True, False)

    # NodeRestriction leaves the kubelet no taint, and no other node.
    kubelet = Program(BIN / 'kubectl', f'--kubeconfig={tmp_path}/kubelet',
                      f'--cache-dir={tmp_path}/cache')
    create(admin, 'v1', 'Node', {'name': 'n2'}, {})
    assert 'modify taints' in kubelet('taint', 'node', 'n1', 'a=b:NoSchedule', status=1).stderr
    assert 'forbidden' in kubelet('cordon', 'n2', status=1).stderr
