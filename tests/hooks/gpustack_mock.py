"""GPUStack's server on the loopback, as the source of each release has it behave.

The releases are 0.7.1, 2.0.3 and 2.2.3, and 2.3.0 stands for its main branch with runtime 0.2.3.
Each part names the file of GPUStack that it follows. The controller and the scheduler run only in
settle(), since the real ones run after a request has been answered.
"""
import copy
import http.server
import itertools
import json
import math
import re
import socket
import threading
import urllib.parse
from typing import Any, Optional

GiB = 1 << 30
KEY = 'gpustack_0123456789abcdef_00112233445566778899aabbccddeeff'
USERS_KEY = 'gpustack_fedcba9876543210_ffeeddccbbaa99887766554433221100'
Json = dict[str, Any]

# schemas/models.py: the fields of a model, with their defaults.
SOURCES = {'huggingface': 'huggingface_repo_id', 'model_scope': 'model_scope_model_id',
           'local_path': 'local_path'}
FIELDS = {
    'name': None, 'source': None, **dict.fromkeys(SOURCES.values()), 'description': None,
    'meta': {}, 'replicas': 1, 'ready_replicas': 0, 'categories': [],
    'placement_strategy': 'spread', 'cpu_offloading': None,
    'distributed_inference_across_workers': None, 'worker_selector': {}, 'gpu_selector': None,
    'backend': None, 'backend_version': None, 'backend_parameters': None, 'env': None,
    'restart_on_error': True, 'distributable': False}
FIELDS_2 = {'cluster_id': None, 'image_name': None, 'run_command': None, 'access_policy': 'authed'}


class Error(Exception):
    """A status and a message."""


class GPUStack:
    def __init__(self, version: str) -> None:
        self.version, self.old = version, version.startswith('v0.')
        self.fields = FIELDS if self.old else FIELDS | FIELDS_2
        self.workers: list[Json] = []
        self.models: list[Json] = []
        self.instances: list[Json] = []
        self.requests: list[tuple[str, str, Optional[str]]] = []
        self.before = self.after = lambda method, path: None  # a test's faults
        self.clock = itertools.count()
        self.shares: dict[str, float] = {}

    # What a test arranges.

    def add_worker(self, name: str, hostname: str = socket.gethostname(),
                   ip: str = '127.0.0.1') -> Json:
        return self.add(self.workers, {
            'name': name, 'hostname': hostname, 'ip': ip, 'state': 'ready', 'labels': {},
            'system_reserved': {'ram': 0, 'vram': 0}, 'status': {'gpu_devices': []}})

    def detect(self, worker: Json, chips: list[Json], size: int = 21 * GiB) -> list[Json]:
        """detectors/, and the runtime's detector/: of chips in the form of our own list."""
        gpus = []
        for chip in chips:
            if chip['vendor'] == 'ascend':
                card, _, device = re.sub(r'^\D+', '', chip['name']).partition('.')
                physical = self.version.startswith(('v2.0', 'v2.1', 'v2.2'))
                ids = {'type': 'npu' if self.old else 'cann', 'name': '310P3',
                       'index': chip['physical_id' if physical else 'index'],
                       'device_index': int(card), 'device_chip_index': int(device or 0)}
            else:
                drm = int(chip['nodes'][1].removeprefix('/dev/dri/card'))
                ids = {'type': 'dcu' if self.old else 'dtk', 'name': 'K100_AI',
                       'index': chip['index'], 'device_chip_index': 0,
                       'device_index': chip['index'] if self.old else drm}
                if 'uuid' in chip:
                    unique = int(chip['uuid'].removeprefix('GPU-'), 16)
                    ids['uuid'] = f'{unique:016x}' if self.old else f'GPU-{unique:x}'
            gpus.append({'uuid': f'DIE {chip["serial"]}', **ids,
                         'memory': {'total': size, 'used': size * 7 // 100}})
        worker['status']['gpu_devices'] = gpus
        return gpus

    def gpu_id(self, worker: Json, index: int) -> str:
        return f'{worker["name"]}:{worker["status"]["gpu_devices"][0]["type"]}:{index}'

    def deploy(self, name: str, gpu_ids: Optional[list[str]] = None, share: float = 0.9,
               cards: int = 1, **fields: Any) -> Json:
        """share is the engine's part of each card, and cards its tensor parallelism."""
        self.shares[name] = share
        model = self.add(self.models, copy.deepcopy(self.fields) | {
            'name': name, 'source': 'local_path', 'local_path': f'/models/{name}',
            'backend': 'ascend-mindie' if self.old else 'MindIE', 'categories': ['llm'],
            'backend_parameters': [f'--tensor-parallel-size={cards}'], 'cpu_offloading': False,
            'distributed_inference_across_workers': False,
            'gpu_selector': gpu_ids and self.selector({'gpu_ids': gpu_ids}),
            **({} if self.old else {'cluster_id': 1}), **fields})
        self.settle()
        return model

    def of(self, model: Json) -> list[Json]:
        return [instance for instance in self.instances if instance['model_id'] == model['id']]

    @property
    def changes(self) -> list[str]:
        return [method for method, _, _ in self.requests if method != 'GET']

    # server/controllers.py and scheduler/scheduler.py.

    def add(self, table: list[Json], row: Json) -> Json:
        """SQLite, which 0.7 uses, gives the id of a deleted last row to the next."""
        tick = next(self.clock)
        number = max((old['id'] for old in table), default=0) + 1 if self.old else tick + 1
        time = f'2026-01-01T00:00:00.{tick:06}Z'
        table.append(row | {'id': number, 'created_at': time, 'updated_at': time})
        return table[-1]

    def settle(self) -> None:
        """A model's change makes or ends instances by number alone, and moves none."""
        for model in self.models:
            for instance in self.of(model)[model['replicas']:]:
                self.instances.remove(instance)
            for _ in range(model['replicas'] - len(self.of(model))):
                self.add(self.instances, {
                    'name': f'{model["name"]}-{next(self.clock)}', 'model_id': model['id'],
                    'state': 'pending', 'worker_id': None, 'gpu_indexes': [],
                    'computed_resource_claim': None, 'distributed_servers': None})
            for instance in self.of(model):
                if instance['worker_id'] is None:
                    self.schedule(model, instance)

    def allocated(self, worker: Json, index: int) -> int:
        """policies/utils.py: an instance counts in every state."""
        return sum(instance['computed_resource_claim']['vram'].get(str(index), 0)
                   for instance in self.instances if instance['worker_id'] == worker['id'])

    def schedule(self, model: Json, instance: Json) -> None:
        """policies/candidate_selectors/: no health is read, and a manual choice may overcommit."""
        selector, share = model['gpu_selector'], self.shares[model['name']]
        count = int(model['backend_parameters'][0].partition('=')[2])
        if selector and not self.old and not selector['gpus_per_replica']:
            selector['gpus_per_replica'] = count
        if selector and selector.get('gpus_per_replica', len(selector['gpu_ids'])) != count:
            return
        for worker in self.workers:
            def lacks_room(gpu: Json) -> bool:
                return gpu['memory']['total'] * (1 - share) < (
                    self.allocated(worker, gpu['index']) + worker['system_reserved']['vram'])

            gpus = sorted((gpu for gpu in worker['status']['gpu_devices'] if not selector
                           or self.gpu_id(worker, gpu['index']) in selector['gpu_ids']),
                          key=lambda gpu: (lacks_room(gpu),
                                           self.allocated(worker, gpu['index'])))[:count]
            may_overcommit = selector and (self.old or model['replicas'] == 1)
            if (worker['state'] != 'ready' or len(gpus) < count
                    or (any(map(lacks_room, gpus)) and not may_overcommit)):
                continue
            vram = {str(gpu['index']): int(gpu['memory']['total'] * share) for gpu in gpus}
            instance.update(state='running', worker_id=worker['id'],
                            gpu_indexes=sorted(gpu['index'] for gpu in gpus),
                            computed_resource_claim={'ram': 0, 'vram': vram},
                            distributed_servers={'subordinate_workers': []})
            if not self.old:
                instance['gpu_type'] = gpus[0]['type']
                # worker/backends/base.py: a worker writes this back as it starts an instance.
                model['backend_version'] = model['backend_version'] or f'2.{instance["id"]}'
            model['meta'] = {'max_model_len': 4096 + instance['id']}
            return

    # routes/.

    def answer(self, method: str, target: str, authorization: Optional[str], body: Any) -> Any:
        url = urllib.parse.urlsplit(target)
        if (method, url.path) == ('GET', '/version'):
            return {'version': self.version, 'git_commit': '0000000'}
        route = re.fullmatch(('/v1' if self.old else '/v2') +
                             r'/(workers|models|model-instances)(?:/(\d+))?', url.path)
        if not route:
            raise Error(404, 'Not Found')
        if authorization not in (f'Bearer {KEY}', f'Bearer {USERS_KEY}'):
            raise Error(401, 'Invalid authentication credentials')
        if authorization != f'Bearer {KEY}':
            raise Error(403, 'No permission to access')
        table = {'workers': self.workers, 'models': self.models,
                 'model-instances': self.instances}[route[1]]
        if (method, route[2]) == ('GET', None):
            for worker in self.workers:
                for gpu in worker['status']['gpu_devices']:
                    gpu['memory']['allocated'] = self.allocated(worker, gpu['index'])
            return self.page(table, dict(urllib.parse.parse_qsl(url.query)))
        row = next((row for row in table if str(row['id']) == route[2]), None)
        if row is None:
            raise Error(404, 'Not found')
        if method == 'DELETE':
            return table.remove(row)
        if (method, route[1]) == ('PUT', 'models'):
            self.update(row, body)
        elif method != 'GET':
            raise Error(405, 'Method Not Allowed')
        return row

    def page(self, table: list[Json], query: dict[str, str]) -> Json:
        """schemas/common.py and mixins/active_record.py: the newest first."""
        page, size = int(query.get('page', 1)), int(query.get('perPage', 100))
        if self.old and (page < 1 or not 1 <= size <= 100):
            raise Error(422, '1 validation errors')
        rows = table[::-1]
        return {'items': rows[(page - 1) * size:page * size] if page > 0 else rows,
                'pagination': {'page': page, 'perPage': size, 'total': len(rows),
                               'totalPage': math.ceil(len(rows) / size)}}

    def selector(self, given: Json) -> Json:
        return {field: given.get(field)
                for field in ('gpu_ids', *([] if self.old else ['gpus_per_replica']))}

    def update(self, model: Json, body: Json) -> None:
        """routes/models.py: it validates the body alone, and stores the fields that are set."""
        given = {field: value for field, value in body.items() if field in self.fields}
        if given.get('gpu_selector') is not None:
            given['gpu_selector'] = self.selector(given['gpu_selector'])
        new = self.fields | given
        if not new['name'] or not new.get(SOURCES.get(new['source'], '')):
            raise Error(422, f'1 validation errors: {body}')
        # The validator set_defaults() assigns these, which makes them count as set.
        if new['distributed_inference_across_workers'] is None:
            given['distributed_inference_across_workers'] = new['backend'] in (
                (None, 'vllm', 'llama-box') if self.old else (None, 'vLLM', 'MindIE', 'SGLang'))
        if self.old and new['cpu_offloading'] is None:
            given['cpu_offloading'] = new['backend'] == 'llama-box'
        if new['gpu_selector'] is not None and new['replicas'] > 0:
            self.validate_gpu_ids(new)
        if (not self.old and new['backend'] != 'Custom'
                and (model['run_command'] or model['image_name'])):
            given.update(run_command=None, image_name=None)
        model.update(given, updated_at=f'2026-01-02T00:00:00.{next(self.clock):06}Z')

    def validate_gpu_ids(self, new: Json) -> None:
        """A GPU that the worker does not list is let through."""
        selector = new['gpu_selector']
        if len(selector['gpu_ids']) < (selector.get('gpus_per_replica') or 0):
            raise Error(400, 'Fewer GPUs than gpus_per_replica')
        for gpu_id in selector['gpu_ids']:
            if not (parts := re.fullmatch(r'(.+):[^:]+:\d+', gpu_id)):
                raise Error(400, f'Invalid GPU ID: {gpu_id}')
            if not self.old and new['cluster_id'] is None:
                raise Error(400, 'A cluster is needed to select GPUs')
            if all(worker['name'] != parts[1] for worker in self.workers):
                raise Error(400, f'Worker {parts[1]} not found')
        if new['backend'] == 'llama-box' and any(
                word.startswith('--tensor-split') for word in new['backend_parameters'] or []):
            raise Error(400, 'tensor-split and gpu-selector exclude each other')

    def __enter__(self) -> 'GPUStack':
        stack = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def handle_any(self) -> None:
                data = self.rfile.read(int(self.headers.get('Content-Length', 0)))
                stack.requests.append((self.command, self.path, self.headers['Authorization']))
                try:
                    stack.before(self.command, self.path)
                    if data and self.headers['Content-Type'] != 'application/json':
                        raise Error(422, '1 validation errors')
                    status, answer = 200, stack.answer(self.command, self.path,
                                                       self.headers['Authorization'],
                                                       json.loads(data or 'null'))
                    stack.after(self.command, self.path)
                except ConnectionError:
                    return
                except Error as error:
                    status, message = error.args
                    answer = {'code': status, 'reason': 'Error', 'message': message}
                self.send_response(status)
                if 300 <= status < 400:
                    self.send_header('Location', answer['message'])
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

            do_GET = do_PUT = do_DELETE = handle_any

            def log_message(self, *_: Any) -> None:
                pass

        self.server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
        self.url = f'http://127.0.0.1:{self.server.server_port}'
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_: Any) -> None:
        self.server.shutdown()
        self.server.server_close()
