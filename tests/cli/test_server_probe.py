"""The daemon probes an inference server of this test's own, on loopback."""
import http.server
import json
import os
import signal
import tarfile
import threading

import pytest

from fixture_host import BINARIES, Program, as_nobody, wait_for
from many_dcus import FIRST_PID, add_dcus

KEY = 'sk-5ecre7'
LISTENER, INODE = FIRST_PID + 100, 4711
LOADING = '{"error":{"message":"Loading model"}}'
TOKEN = 'data: {"choices":[{"text":" a","finish_reason":"length"}]}\n\ndata: [DONE]\n\n'


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, text):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        server = self.server
        server.keys.add(self.headers['Authorization'])
        if self.path == '/metrics':
            server.reads += 1
            server.tokens += server.serves_others
            self.answer(200, f'prompt_tokens_total {server.reads}\n'
                             f'generation_tokens_total {server.tokens}\n')
        elif server.loading:
            self.answer(503, LOADING)
        else:
            self.answer(200, '{"data":[{"id":"qwen"}]}')

    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers['Content-Length']))))
        if server.loading:
            self.answer(503, LOADING)
        elif server.error:
            self.answer(*server.error)
        elif server.hangs:
            self.rfile.read()
        else:
            server.tokens += 1
            self.answer(200, TOKEN)


class Server(http.server.ThreadingHTTPServer):
    """It answers as vLLM does, but counts prompts on arrival, as MindIE does."""
    hangs = serves_others = loading = error = False
    reads = tokens = 0

    def __init__(self):
        super().__init__(('127.0.0.1', 0), Handler)
        self.requests, self.keys = [], set()
        self.url = f'127.0.0.1:{self.server_port}'
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def wait_for_requests(self, more):
        wanted = len(self.requests) + more
        wait_for(lambda: len(self.requests) >= wanted, 'requests for a token')

    def wait_for_reads(self, more):
        wanted = self.reads + more
        wait_for(lambda: self.reads >= wanted, 'reads of the counters')


@pytest.fixture
def server():
    with Server() as serving:
        yield serving
        serving.shutdown()


def configure(host, server, more=''):
    host.write('/etc/accelward.conf', f'[server_probe]\nservers = {server.url}\nask_every = 1s\n'
                                      f'stuck_after = 1s\n{more}')


def set_load(host, cards, percent):
    for card in cards:
        host.write(f'/sys/bus/pci/devices/{card}/hwmon/hwmon0/temp1_input', '50000\n')
        host.write(f'/sys/bus/pci/devices/{card}/gpu_busy_percent', f'{percent}\n')


def set_process(host, pid, name='vllm', parent=1, state='S', uid=1000):
    stat = f'{pid} ({name}) {state} {parent} {pid} {pid} 0 -1 0 ' + '0 ' * 43
    host.write(f'/proc/{pid}/stat', stat)
    host.write(f'/proc/{pid}/task/{pid}/stat', stat)
    host.write(f'/proc/{pid}/status', f'State:\t{state}\nUid:\t{uid}\t{uid}\t{uid}\t{uid}\n')


def add_server(host, server, load=0):
    """Three cards with a holder each. The listener has started the first two holders."""
    cards = add_dcus(host, 3, 3)
    set_load(host, cards[:2], load)
    set_load(host, cards[2:], 100)
    set_process(host, LISTENER)
    for pid in FIRST_PID, FIRST_PID + 1:
        set_process(host, pid, parent=LISTENER)
    host.write('/proc/net/tcp', '  sl  local_address rem_address   st tx_queue rx_queue\n'
               f'   0: 00000000:{server.server_port:04X} 00000000:0000 0A 00000000:00000000 '
               f'00:00000000 00000000  1000        0 {INODE} 1 0000000000000000 100 0 0 10 0\n')
    host.path(f'/proc/{LISTENER}/fd').mkdir()
    host.path(f'/proc/{LISTENER}/fd/3').symlink_to(f'socket:[{INODE}]')
    return cards


def probed(ctl):
    return ctl.json('status', status=None)['servers'][0]


def wait_state(ctl, state):
    return wait_for(lambda: (found := probed(ctl))['state'] == state and found, state)


def hangs(ctl):
    return [incident for incident in ctl.json('incidents', status=None)['incidents']
            if incident['kind'] == 'device_hang']


def test_it_is_off_by_default(host, daemon, ctl):
    add_dcus(host, 1, 1)
    pid = daemon().pid
    assert 'servers' not in ctl.json('status')
    with open(f'/proc/{pid}/maps') as maps:
        assert 'libcurl' not in maps.read()


def test_a_hang_alerts_once_across_a_restart_and_clears(host, daemon, ctl, server):
    cards = add_server(host, server)
    configure(host, server)
    first = daemon()
    wait_for(lambda: probed(ctl).get('cards') == cards[:2], 'its cards')
    wait_state(ctl, 'working')
    assert server.requests[0]['max_tokens'] == 1
    server.hangs = True
    [incident] = wait_for(lambda: hangs(ctl), 'the incident')
    assert f'and 1 more card: the server at {server.url} has given no token' in incident['summary']
    wait_for(lambda: 'Suspect: the job' in hangs(ctl)[0]['summary'], 'the cards to answer')
    assert hangs(ctl)[0]['actions'] == []
    assert wait_state(ctl, 'stuck')['incident'] == incident['id']
    assert {card['state'] for card in ctl.json('status')['cards']} == {'ok'}
    assert f'{server.url} is stuck' in ctl('check', status=1).stdout
    assert f'{server.url} is stuck' in ctl('status').stdout
    assert f'{server.url} 的状态为卡住' in ctl('status', env={'LC_ALL': 'zh_CN.UTF-8'}).stdout
    assert f'server_state{{server="{server.url}",state="stuck"}} 1' in ctl('metrics').stdout

    first.terminate()
    first.wait()
    second = daemon()
    server.wait_for_requests(2)
    assert probed(ctl)['state'] == 'stuck'
    server.hangs = False
    wait_state(ctl, 'working')
    wait_for(lambda: 'All clear' in second.log.read_text(), 'the all-clear')
    assert (first.log.read_text() + second.log.read_text()).count('has given no token') == 2
    assert len(hangs(ctl)) == 1


def test_a_server_that_serves_others_is_not_asked(host, daemon, ctl, server):
    add_server(host, server)
    configure(host, server)
    server.hangs = server.serves_others = True
    daemon()
    server.wait_for_reads(5)
    assert probed(ctl)['state'] == 'working'
    assert len(server.requests) == 1 and hangs(ctl) == []


def test_busy_cards_get_more_time_and_leave_the_cause_open(host, daemon, ctl, server):
    add_server(host, server, load=100)
    configure(host, server)
    process = daemon()
    wait_state(ctl, 'working')
    server.hangs = True
    server.wait_for_requests(3)
    assert probed(ctl)['state'] == 'waiting' and hangs(ctl) == []
    configure(host, server, 'busy_time = 1s\n')
    process.send_signal(signal.SIGHUP)
    [incident] = wait_for(lambda: hangs(ctl), 'the incident')
    assert 'Suspect' not in incident['summary']


def test_a_start_a_pause_and_a_stop_are_no_hang(host, daemon, ctl, server):
    add_server(host, server)
    configure(host, server)
    server.loading = True
    daemon()
    wait_state(ctl, 'starting')
    server.loading = False
    wait_state(ctl, 'working')
    set_process(host, LISTENER, state='T')
    wait_state(ctl, 'paused')
    set_process(host, LISTENER)
    wait_state(ctl, 'working')
    ctl('maintenance', 'on')
    server.hangs = True
    assert wait_state(ctl, 'paused')['reason'] == 'maintenance is on'
    server.shutdown()
    # The port stays ours, and refuses connections.
    server.socket.shutdown(0)
    ctl('maintenance', 'off')
    wait_state(ctl, 'stopped')
    assert hangs(ctl) == []


def test_a_server_behind_dockers_proxy_is_found(host, daemon, ctl, server):
    cards = add_server(host, server)
    set_process(host, LISTENER, 'docker-proxy', uid=0)
    host.write(f'/proc/{LISTENER}/cmdline', '\0'.join(
        ['docker-proxy', '-container-ip', '172.17.0.2', '-container-port', '8000', '']))
    for pid, last in enumerate([20, 2, 3], FIRST_PID):
        host.write(f'/proc/{pid}/net/fib_trie',
                   'Main:\n  +-- 172.17.0.0/16 2 0 2\n     |-- 172.17.0.0\n'
                   f'        /16 link UNICAST\n     |-- 172.17.0.{last}\n        /32 host LOCAL\n')
    configure(host, server)
    daemon()
    assert wait_for(lambda: probed(ctl).get('cards'), 'its cards') == cards[1:2]


def test_the_key_and_its_path_stay_secret(host, daemon, ctl, server, tmp_path):
    add_dcus(host, 1, 1)
    key = host.write('/etc/hidden-place', f'{KEY}\n')
    configure(host, server, 'key_files = /etc/hidden-place\n')
    process = daemon()
    [gap] = wait_for(lambda: ctl.json('status')['gaps'], 'the gap')
    assert gap['area'] == 'server' and 'others than root can read' in gap['detail']
    assert server.keys == set()
    key.chmod(0o600)
    wait_state(ctl, 'working')
    assert server.keys == {f'Bearer {KEY}'}
    server.error = 500, f'engine dead for {KEY}'
    [incident] = wait_for(lambda: hangs(ctl), 'the incident')
    assert incident['summary'].startswith(f'Host: the server at {server.url} has failed each')
    assert incident['events'][0]['text'] == 'engine dead for *********'
    assert 'Which cards it uses is unknown' in ctl('explain', incident['id'], status=None).stdout
    if os.getuid() == 0:
        with as_nobody(ctl) as nobody:
            assert 'engine dead' not in str([hangs(nobody), probed(nobody)])
    ctl('bundle', '-o', tmp_path / 'out.tar')
    with tarfile.open(tmp_path / 'out.tar') as bundle:
        text = b''.join(bundle.extractfile(each).read() for each in bundle if each.isfile())
    text = text.decode(errors='replace') + process.log.read_text()
    assert 'key_files = ...' in text
    assert KEY not in text and 'hidden-place' not in text


def test_the_key_goes_to_no_other_port(host, daemon, ctl, server):
    host.write('/etc/key', KEY).chmod(0o600)
    with Server() as metrics:
        configure(host, server, f'key_files = /etc/key\nmetrics = {metrics.url}\n')
        daemon()
        assert wait_state(ctl, 'working')['counters']
        metrics.shutdown()
    assert (metrics.keys, server.reads) == ({None}, 0)


@pytest.mark.parametrize('line, complaint', [
    ('servers = host.invalid:8000', 'server 1 under [server_probe]: the URL must have localhost'),
    ('servers = 127.0.0.1:1, ftp://127.0.0.1', 'server 2 under [server_probe]: the URL must start'),
    (f'servers = http://me:{KEY}@127.0.0.1', 'may not have a user'),
    (f'key_files = /a, {KEY}', 'absolute path of a file that holds the key'),
    ('servers = ' + ','.join(['127.0.0.1'] * 9), 'more than 8 servers'),
])
def test_bad_settings_are_refused(host, line, complaint):
    host.write('/etc/accelward.conf', f'[server_probe]\n{line}\n')
    said = Program(BINARIES / 'accelwardd', '--root', host.root)('--check-config', status=2).stderr
    assert complaint in said and KEY not in said
