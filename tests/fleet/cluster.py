"""A real Kubernetes control plane on the loopback. There is no kubelet, so no pod runs."""
import json
import secrets

import yaml

import programs
from fixture_host import Program, wait_for

BIN = programs.kubernetes()
URL = 'https://127.0.0.1:6443'
GATES = '--feature-gates=DRADeviceTaints=true'


def client(folder, name, token):
    (folder / name).write_text(json.dumps({
        'apiVersion': 'v1', 'kind': 'Config', 'current-context': name,
        'clusters': [{'name': name, 'cluster': {
            'server': URL, 'certificate-authority': str(folder / 'certificates/apiserver.crt')}}],
        'users': [{'name': name, 'user': {'token': token}}],
        'contexts': [{'name': name, 'context': {'cluster': name, 'user': name}}]}))
    return Program(BIN / 'kubectl', f'--kubeconfig={folder / name}', f'--cache-dir={folder}/cache')


def start_api_server(serve, folder, *options):
    """Returns an administrator's kubectl. The file "kubelet" has the credentials of the node n1."""
    token, kubelets, key = secrets.token_hex(), secrets.token_hex(), folder / 'accounts.key'
    (folder / 'tokens').write_text(f'{token},admin,1,system:masters\n'
                                   f'{kubelets},system:node:n1,2,system:nodes\n')
    Program('openssl')('genrsa', '-out', key, 2048)
    serve(BIN / 'etcd', f'--data-dir={folder}/etcd', '--listen-peer-urls=http://127.0.0.1:2380',
          *(f'--{use}-client-urls=http://127.0.0.1:2379' for use in ('listen', 'advertise')))
    serve(BIN / 'kube-apiserver', '--etcd-servers=http://127.0.0.1:2379',
          '--bind-address=127.0.0.1', '--advertise-address=127.0.0.1',
          '--endpoint-reconciler-type=none', '--service-cluster-ip-range=127.1.0.0/24',
          f'--cert-dir={folder}/certificates', f'--token-auth-file={folder}/tokens',
          '--authorization-mode=Node,RBAC', '--enable-admission-plugins=NodeRestriction',
          '--service-account-issuer=https://localhost', f'--service-account-key-file={key}',
          f'--service-account-signing-key-file={key}', *options)
    admin = client(folder, 'admin', token)
    client(folder, 'kubelet', kubelets)
    wait_for(lambda: admin('get', '--raw=/readyz', status=None).returncode == 0, 'the API server')
    admin('create', '-f-', input='{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}}')
    return admin


def start_control_plane(serve, folder):
    """With device taints on, and n1 ready for pods."""
    admin = start_api_server(serve, folder, GATES, '--runtime-config=resource.k8s.io/v1alpha3=true')
    common = GATES, f'--kubeconfig={folder}/admin', '--leader-elect=false', '--secure-port=0'
    serve(BIN / 'kube-scheduler', *common)
    # That one controller would miss the kubelet.
    serve(BIN / 'kube-controller-manager', *common, '--controllers=*,-node-lifecycle-controller',
          f'--service-account-private-key-file={folder}/accounts.key',
          f'--flex-volume-plugin-dir={folder}/volumes',
          f'--root-ca-file={folder}/certificates/apiserver.crt')
    admin('patch', 'node', 'n1', '--subresource=status', '-p',
          '{"status": {"allocatable": {"pods": "20"}}}')
    admin('taint', 'node', 'n1', 'node.kubernetes.io/not-ready-')
    return admin


def apply_strictly(admin, path):
    made = admin('apply', '--validate=strict', '--warnings-as-errors', '-f', path).stdout
    assert made.count(' created\n') == len(list(yaml.safe_load_all(path.read_text())))
