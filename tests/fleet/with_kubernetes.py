"""The manifests, with a real kube-apiserver. There is no kubelet, so no pod runs."""
import json
import os

import pytest
import yaml

from cluster import apply_strictly, client, start_api_server
from fixture_host import Program, wait_for
from published import DCU
from rig.host import ROOT

MANIFESTS = ROOT / 'packaging/fleet/kubernetes.yaml'
OBJECTS = {item['kind']: item for item in yaml.safe_load_all(MANIFESTS.read_text())}
# The program, for the one test that runs it. Neither Debian nor conda-forge has it.
DETECTOR = os.environ.get('NODE_PROBLEM_DETECTOR')


@pytest.fixture
def kubectl(serve, tmp_path):
    """An administrator's, on a cluster with one node and the manifests applied."""
    admin = start_api_server(serve, tmp_path)
    apply_strictly(admin, MANIFESTS)
    return admin


@pytest.fixture
def as_the_pod(kubectl, tmp_path):
    account = OBJECTS['DaemonSet']['spec']['template']['spec']['serviceAccountName']
    return client(tmp_path, 'pod', kubectl('-n', 'kube-system', 'create', 'token', account).stdout)


def plugin_config(host, folder):
    """With the paths that the pod's mounts stand for."""
    data = OBJECTS['ConfigMap']['data']
    (folder / 'check').write_text(data['check'])
    mounted = OBJECTS['DaemonSet']['spec']['template']['spec']['volumes'][1]['hostPath']['path']
    text = data['accelward.json']
    for inside, outside in (('/config', folder), ('/accelward', host.path(mounted)),
                            ('/sys', host.path('/sys'))):
        text = text.replace(f'"{inside}/', f'"{outside}/')
    return json.loads(text)


def condition(kubectl):
    status = json.loads(kubectl('get', 'node', 'n1', '-o', 'json').stdout)['status']
    return next((item for item in status.get('conditions', [])
                 if item['type'] == 'AcceleratorFailed'), {})


def test_the_manifests_are_accepted_and_grant_just_enough(kubectl, as_the_pod):
    pod = {'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'name': 'p', 'namespace': 'kube-system'},
           'spec': OBJECTS['DaemonSet']['spec']['template']['spec']}
    kubectl('create', '--dry-run=server', '-f-', input=json.dumps(pod))
    as_the_pod('get', 'node', 'n1')
    as_the_pod('auth', 'can-i', 'patch', 'nodes', '--subresource=status')
    as_the_pod('auth', 'can-i', 'create', 'events')
    assert 'forbidden' in as_the_pod('cordon', 'n1', status=None).stderr


def test_the_pod_has_no_privilege_and_sees_one_folder():
    pod = OBJECTS['DaemonSet']['spec']['template']['spec']
    rights = pod['containers'][0]['securityContext']
    assert rights['runAsNonRoot'] and rights['capabilities'] == {'drop': ['ALL']}
    assert [volume['hostPath']['path'] for volume in pod['volumes'] if 'hostPath' in volume] == [
        '/run/accelward/check']


def test_the_plugins_command_follows_the_daemon_and_then_the_module(node, tmp_path):
    def answer():
        done = Program(rule['path'], *rule['args'])(status=None)
        return done.returncode, done.stdout.strip()

    [rule] = plugin_config(node.host, tmp_path)['rules']
    assert answer() == (0, '1 card ok, mode observe')
    node.process.kill()
    wait_for(lambda: answer() == (2, 'the daemon is not running'), 'the file to age')
    state = node.host.write(f'/sys/kernel/accelward/cards/{DCU}/state', 'failed\n')
    assert answer() == (1, f'{DCU} failed')
    state.unlink()
    node.start()
    node.drop()
    node.stop()
    assert answer()[0] == 1 and answer()[1].startswith(f'{DCU} lost')


@pytest.mark.skipif(not DETECTOR, reason='NODE_PROBLEM_DETECTOR names no program')
def test_a_lost_card_becomes_a_node_condition(node, kubectl, as_the_pod, serve, tmp_path):
    def wait_condition(status):
        return wait_for(lambda: (now := condition(kubectl)).get('status') == status and now, status)

    (tmp_path / 'accelward.json').write_text(json.dumps(plugin_config(node.host, tmp_path)))
    [container] = OBJECTS['DaemonSet']['spec']['template']['spec']['containers']
    options = [word.replace('=/config', f'={tmp_path}') for word in container['command'][1:]]
    serve(DETECTOR, *options,
          f'--apiserver-override=https://127.0.0.1:6443?inClusterConfig=false&auth={tmp_path}/pod',
          env={'NODE_NAME': 'n1', 'PATH': '/usr/local/bin:/usr/bin'})
    wait_condition('False')
    node.overheat()
    assert f'{DCU} degraded' in wait_condition('Unknown')['message']
    node.drop()
    failed = wait_condition('True')
    assert failed['reason'] == 'CardFailed' and failed['message'].startswith(f'{DCU} lost')
    node.repair()
    wait_condition('False')
    node.stop()
    assert wait_condition('Unknown')['message'] == 'the daemon is not running'
