"""fence and clear, against a stand-in for the daemon's socket and the module's files."""
import concurrent.futures
import json
import socket

from fixture_host import PATIENCE
from published import DUO, NPU, load_module


def converse(ctl, host, answer, *arguments, **options):
    """Returns the request that the command sent, and its result."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.bind(str(host.path('/run/accelward/control')))
        server.listen()
        server.settimeout(PATIENCE)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            result = pool.submit(ctl, *arguments, **options)
            with server.accept()[0] as client:
                request = json.loads(client.recv(4096))
                if answer:
                    client.send(json.dumps(answer).encode())
            return request, result.result()


def test_the_daemon_gets_the_full_address(ctl, host, published):
    request, result = converse(ctl, host, {'ok': True, 'message': 'Fenced.'}, 'fence', 'npu6.1')
    assert request == {'command': 'fence', 'device': DUO}
    assert result.stdout == 'Fenced.\n'


def test_a_refusal_is_an_error_in_json_too(ctl, host, published):
    answer = {'ok': False, 'message': 'It does not answer.'}
    _, result = converse(ctl, host, answer, 'clear', 'npu1', '--json', status=2)
    assert json.loads(result.stdout) == answer
    assert 'It does not answer.' in result.stderr


def test_a_daemon_that_dies_leaves_the_outcome_open(ctl, host, published):
    _, result = converse(ctl, host, None, 'fence', 'npu1', status=2)
    assert 'may yet fence' in result.stderr


def test_without_the_daemon_the_module_is_asked(ctl, host):
    load_module(host, NPU)
    fenced = host.path(f'/sys/kernel/accelward/cards/{NPU}/fenced')
    assert ctl.json('fence', '01:00.0')['fenced'] is True
    assert fenced.read_text() == '1\n'
    assert 'is not fenced' in ctl('clear', NPU).stdout
    assert fenced.read_text() == '0\n'


def test_clearing_a_card_that_stays_lost_says_what_is_needed(ctl, host):
    load_module(host, NPU, 'lost', fenced=1)
    assert 'power cycle' in ctl('clear', NPU, status=2).stderr


def test_with_neither_half_nothing_is_written(ctl, host):
    config = host.path(host.add_card(NPU)) / 'config'
    before = config.read_bytes()
    assert 'the module is not loaded' in ctl('fence', NPU, status=2).stderr
    assert config.read_bytes() == before
