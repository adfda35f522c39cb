"""An API server on the loopback, with as much of Kubernetes's REST conventions as we use."""
import base64
import http.server
import itertools
import json
import ssl
import subprocess
import threading
import urllib.parse

from kubernetes_support import ClusterD, taints_of

TOKEN = 'eyJhbGciOiJSUzI1NiJ9.' + 'c2VjcmV0_-' * 120
GROUP = '/apis/resource.k8s.io'
MAPS = '/api/v1/namespaces/accelward/configmaps'


def make_certificate(folder):
    subprocess.run(['openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt',
                    'ec_paramgen_curve:prime256v1', '-nodes', '-subj', '/CN=kubernetes', '-addext',
                    'subjectAltName=IP:127.0.0.1', '-keyout', folder / 'key', '-out',
                    folder / 'crt'], check=True, capture_output=True)
    return folder


def secret_of(certificate, token=TOKEN):
    data = {'token': token.encode(), 'ca.crt': (certificate / 'crt').read_bytes()}
    return json.dumps({'apiVersion': 'v1', 'kind': 'Secret', 'data': {
        key: base64.b64encode(value).decode() for key, value in data.items()}}, indent=4)


class Handler(http.server.BaseHTTPRequestHandler):
    def serve(self):
        api, url = self.server, urllib.parse.urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get('Content-Length', 0)))
        with api.lock:
            api.requests.append((self.command, url.path))
            if api.down:
                return
            if self.headers['Authorization'] != f'Bearer {TOKEN}':
                status, answer = 401, {'message': 'Unauthorized'}
            elif api.refuses(self.command, url.path):
                status, answer = 403, {'message': 'forbidden \x1b[2J'}
            else:
                status, answer = api.answer(self.command, url.path, urllib.parse.parse_qs(
                    url.query), json.loads(body or 'null'))
            text = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header('Content-Length', str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass


class Api(http.server.ThreadingHTTPServer):
    def __init__(self, certificate):
        super().__init__(('127.0.0.1', 0), Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate / 'crt', certificate / 'key')
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f'https://127.0.0.1:{self.server_port}'
        self.lock, self.counter = threading.RLock(), itertools.count(1)
        # As Kubernetes 1.34 with the alpha API turned on.
        self.versions = {'v1': ['resourceslices'], 'v1alpha3': ['devicetaintrules']}
        self.slices, self.rules, self.maps, self.requests = [], {}, {}, []
        self.clusterd, self.unread = ClusterD(), []
        self.down, self.refuses = False, lambda method, path: False

    def taints(self):
        with self.lock:
            return taints_of(self.rules.values())

    def separated(self):
        with self.lock:
            while self.unread:
                self.clusterd.read(self.unread.pop(0))
            return self.clusterd.separated()

    def writes(self):
        return [method for method, _ in self.requests if method != 'GET']

    def answer(self, method, path, query, body):
        if path == '/api/v1/nodes/n1':
            return 200, {'metadata': {'name': 'n1', 'uid': 'uid-1'}}
        if path == GROUP and self.versions:
            return 200, {'versions': [{'version': each} for each in self.versions]}
        if path.startswith(MAPS):
            return self._maps(method, path[len(MAPS) + 1:], body)
        version, resource, name = (path[len(GROUP) + 1:].split('/') + ['', ''])[:3]
        if not path.startswith(GROUP) or resource not in self.versions.get(version, []):
            return 404, {}
        if resource == 'resourceslices':
            return 200, {'items': [{'spec': spec} for spec in self.slices if query.get(
                'fieldSelector') in (None, [f'spec.nodeName={spec["nodeName"]}'])]}
        return self._rules(method, version, name, query, body)

    def _rules(self, method, version, name, query, body):
        if method == 'POST':
            if body['apiVersion'] != f'resource.k8s.io/{version}':
                return 400, {}
            body['metadata']['name'] = f'{body["metadata"]["generateName"]}{next(self.counter)}'
            self.rules[body['metadata']['name']] = body
            return 201, body
        if method == 'DELETE':
            return (200, self.rules.pop(name)) if name in self.rules else (404, {})
        labels = dict(each.split('=') for each in query.get('labelSelector', []))
        return 200, {'items': [rule for rule in self.rules.values()
                               if labels.items() <= rule['metadata'].get('labels', {}).items()]}

    def _maps(self, method, name, body):
        old = self.maps.get(name or body['metadata']['name'])
        if method != 'POST' and not old:
            return 404, {}
        if method == 'GET':
            return 200, old
        if old and old['metadata']['resourceVersion'] != body['metadata'].get('resourceVersion'):
            return 409, {}
        body['metadata']['resourceVersion'] = str(next(self.counter))
        self.maps[body['metadata']['name']] = body
        self.unread.append(json.loads(json.dumps(body)))
        return 200, body
