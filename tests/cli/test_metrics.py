"""metrics, and the file that the daemon writes for node_exporter."""
import os
import pathlib
import signal
import time

import fixture_host
from exposition import Metrics
from fixture_host import wait_for
from published import DCU, DUO, GIB, MINDIE, NPU, load_module

FOLDER = '/var/lib/node_exporter'


def test_readings_are_in_base_units_and_unknown_or_old_ones_are_left_out(ctl, published):
    published.cards[DUO]['chips'][1].update(
        memory_used=43 * GIB + 1, utilisation=37, temperature=71.3, power=54.0,
        ages={'memory_used': 1, 'power': 600})
    published.cards[NPU].update(state='lost', fenced=True, counters={'aer_fatal': 2})
    published.write()
    metrics = Metrics(ctl('metrics').stdout)
    assert metrics('up') == 1 and metrics('cards') == 3 and metrics('cards_missing') == 0
    assert metrics.states() == {NPU: 'lost', DUO: 'ok', DCU: 'ok'}
    assert metrics('card_fenced', device=NPU) == 1
    assert metrics.all('card_aer_errors_total') == [({'device': NPU, 'severity': 'fatal'}, 2)]
    assert metrics.all('chip_memory_used_bytes') == [({'device': DUO, 'chip': '1'}, 43 * GIB + 1)]
    assert metrics('chip_utilisation_ratio', device=DUO, chip='1') == 0.37
    assert metrics('chip_temperature_celsius', device=DUO, chip='1') == 71.3
    assert metrics.all('chip_power_watts') == []
    assert metrics('card_link_transfers_per_second', device=NPU) == 16e9
    assert metrics('expiry_timestamp_seconds') > time.time() - fixture_host.PATIENCE
    [used] = [item for item in ctl.json('metrics')['metrics'] if 'memory_used' in item['name']]
    assert used['samples'] == [{'labels': {'device': DUO, 'chip': '1'}, 'value': 43 * GIB + 1}]


def test_holders_labels_are_bounded_and_stay_text(ctl, published):
    names = ['a"b\\c\n} 1', 'vllm', 'vllm', 'x\x01', 'x\x02', *(f'job{n}' for n in range(200))]
    published.cards[NPU]['holders'] = [dict(MINDIE, pid=9000 + n, comm=name, memory=GIB)
                                       for n, name in enumerate(names)]
    published.write()
    text = ctl('metrics').stdout
    metrics = Metrics(text)
    held = {labels.get('process'): value / GIB
            for labels, value in metrics.all('holder_memory_bytes')}
    assert held == {'a"b\\c?} 1': 1, 'vllm': 2, 'x?': 2, 'job0': 1, 'job1': 1, 'job2': 1, None: 197}
    assert metrics('chip_holders', device=NPU, chip='0') == 205
    assert 'pid' not in text and MINDIE['container'][:8] not in text


def test_with_no_daemon_only_bad_news_stands(ctl, host, published):
    load_module(host, NPU)
    load_module(host, DCU, 'lost', fenced=1)
    published.stop()
    metrics = Metrics(ctl('metrics').stdout)
    assert metrics('up') == 0 and metrics('expiry_timestamp_seconds') is None
    assert metrics.states() == {NPU: 'unknown', DUO: 'unknown', DCU: 'lost'}
    assert not [name for name, _ in metrics.samples if name.startswith(('chip_', 'holder_'))]


def configure(host, folder, interval='10min'):
    host.write('/etc/accelward.conf', '[cards]\nhelper_deadline = 2min\n'
               f'[metrics]\nfolder = {folder}\ninterval = {interval}\n')
    return host.path(folder) / 'accelward.prom'


def wait_metrics(file, condition, what):
    return wait_for(lambda: file.exists() and condition(metrics := Metrics(file.read_text()))
                    and metrics, what)


def test_the_file_follows_a_dropout_a_stop_and_a_restart(host, daemon):
    card = host.add_card(DCU, fixture_host.DCU)
    host.add_card(NPU)
    host.path(FOLDER).mkdir()
    file = configure(host, FOLDER)
    process = daemon()
    wait_metrics(file, lambda metrics: metrics.states() == {NPU: 'ok', DCU: 'ok'}, 'the first file')
    assert file.stat().st_mode & 0o777 == 0o644
    host.write(os.path.dirname(card) + '/config', b'\xff' * 256)
    host.write(f'{card}/config', b'\xff' * 256)
    metrics = wait_metrics(file, lambda metrics: metrics.all('last_alert_timestamp_seconds'),
                           'the alert, long before the interval')
    [(kind, _)] = metrics.all('last_alert_timestamp_seconds')
    assert metrics.states()[DCU] == 'lost' and metrics('alerts_total', **kind) == 1

    process.terminate()
    process.wait()
    metrics = wait_metrics(file, lambda metrics: metrics('up') == 0, 'the last file')
    assert metrics.states() == {NPU: 'unknown', DCU: 'lost'}
    daemon()
    metrics = wait_metrics(file, lambda metrics: metrics('up') == 1, 'the next daemon')
    assert metrics('alerts_total', **kind) == 1


def test_a_missing_folder_is_named_and_no_file_is_left_behind(ctl, host, daemon):
    first = configure(host, FOLDER, '1s')
    process = daemon()
    wait_for(lambda: f'no such folder) in {FOLDER}' in ctl('status', status=None).stdout, 'the gap')
    first.parent.mkdir()
    wait_for(first.exists, 'the file')
    assert wait_for(lambda: process.log.read_text().count('no such folder'), 'the warning') == 1

    second = configure(host, '/run')
    process.send_signal(signal.SIGHUP)
    wait_for(second.exists, 'the file in its new folder')
    assert not list(first.parent.iterdir())
    process.terminate()
    process.wait()
    host.write('/etc/accelward.conf')
    daemon()
    wait_for(lambda: not second.exists(), 'the old file to go')


def test_an_uninstall_removes_the_file_whatever_the_config_has_become(host, daemon):
    file = configure(host, '/run')
    process = daemon()
    wait_for(file.exists, 'the file')
    process.terminate()
    process.wait()
    configure(host, '/elsewhere')
    fixture_host.Program(*process.args)('--clean-up')
    assert not file.exists() and not host.path('/var/lib/accelward/metrics').is_symlink()


def test_a_writer_that_hangs_does_not_hold_up_the_daemon(ctl, host, daemon):
    def helper():
        for status in pathlib.Path('/proc').glob('[0-9]*/stat'):
            try:
                if f'(aw-metrics) S {process.pid} ' in status.read_text():
                    return int(status.parent.name)
            except OSError:
                continue

    card = host.add_card(DCU, fixture_host.DCU)
    file = configure(host, '/run', '1s')
    process = daemon()
    wait_for(file.exists, 'the file')
    writer = wait_for(helper, 'the helper')
    os.kill(writer, signal.SIGSTOP)
    host.write(os.path.dirname(card) + '/config', b'\xff' * 256)
    host.write(f'{card}/config', b'\xff' * 256)
    wait_for(lambda: ctl('check', status=None).returncode == 2, 'the dropout')
    assert Metrics(file.read_text()).states() == {DCU: 'ok'}
    os.kill(writer, signal.SIGCONT)
    wait_metrics(file, lambda metrics: metrics.states()[DCU] == 'lost', 'the file to catch up')
