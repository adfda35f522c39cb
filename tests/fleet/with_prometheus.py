"""The metrics, the rules and the dashboard's queries, with Prometheus and node_exporter."""
import json
import re
import time
import urllib.parse
import urllib.request

import yaml

import programs
from fixture_host import Program, wait_for
from published import DCU, DROPOUT, NPU
from rig.host import ROOT

BIN = programs.debian() / 'usr/bin'
RULES = ROOT / 'packaging/fleet/prometheus-rules.yml'
promtool = Program(BIN / 'promtool')
LOCAL = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def query(expression):
    url = 'http://127.0.0.1:9090/api/v1/query?' + urllib.parse.urlencode({'query': expression})
    try:
        with LOCAL.open(url, timeout=30) as answer:
            return json.load(answer)['data']['result']
    except OSError as error:
        assert getattr(error, 'code', 503) == 503, f'{expression}: {error.read()}'
        return []


def alerts(state):
    return {(item['metric']['alertname'], item['metric'].get('device'))
            for item in query(f'ALERTS{{alertstate=~"{state}"}}')}


def test_promtool_passes_the_metrics(ctl, published):
    published.cards[NPU]['holders'][0]['comm'] = '推理"\\\n'
    published.cards[NPU]['counters'] = {'aer_fatal': 1, 'iommu_faults': 2}
    published.cards[NPU]['chips'][0].update(dict.fromkeys(
        ('memory_used', 'memory_total', 'temperature', 'temperature_limit', 'power', 'power_limit',
         'utilisation', 'ecc_corrected', 'ecc_uncorrected', 'health'), 1))
    published.status['alerts'] = {'aer': {'count': 1, 'time': '2025-03-01T08:15:42.120Z'}}
    published.status['open_incidents'] = {'by_priority': {'error': 1}, 'incidents': [DROPOUT]}
    published.status['card_maintenance'] = [{'device': NPU}]
    published.write()
    text = ctl('metrics').stdout
    promtool('check', 'metrics', input=text)
    for file in (RULES, RULES.with_name('grafana-dashboard.json')):
        for name in re.findall(r'accelward_\w+', file.read_text()):
            assert f'# TYPE {name} ' in text


def test_promtool_passes_the_rules_and_each_fires_only_when_it_should(tmp_path):
    promtool('check', 'rules', RULES)
    tests, fired = [], set()
    for case in yaml.safe_load((ROOT / 'tests/fleet/rule_cases.yml').read_text()):
        fired.update(case['firing'])
        tests.append({
            'name': case['name'], 'interval': '1m',
            'input_series': [{'series': series, 'values': values}
                             for series, values in case['series'].items()],
            'promql_expr_test': [{
                'expr': 'count by (alertname) (ALERTS{alertstate="firing"})',
                'eval_time': '14m',
                'exp_samples': [{'labels': f'{{alertname="{name}"}}', 'value': 1}
                                for name in case['firing']]}]})
    assert fired == set(re.findall(r'alert: (\w+)', RULES.read_text()))
    cases = tmp_path / 'cases.yml'
    cases.write_text(json.dumps({'rule_files': [str(RULES)], 'tests': tests}))
    result = promtool('test', 'rules', cases, status=None)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_shipped_rule_fires_for_a_lost_card(node, serve, tmp_path):
    (tmp_path / 'prometheus.yml').write_text(json.dumps({
        'global': {'scrape_interval': '2s', 'evaluation_interval': '2s'},
        'rule_files': [str(RULES)],
        'scrape_configs': [{'job_name': 'node',
                            'static_configs': [{'targets': ['127.0.0.1:9100']}]}]}))
    serve(BIN / 'prometheus-node-exporter', '--web.listen-address=127.0.0.1:9100',
          '--collector.disable-defaults', '--collector.textfile', '--collector.time',
          f'--collector.textfile.directory={node.host.path("/run")}')
    serve(BIN / 'prometheus', '--web.listen-address=127.0.0.1:9090',
          f'--config.file={tmp_path}/prometheus.yml', f'--storage.tsdb.path={tmp_path}/data')
    wait_for(lambda: query('count_over_time(accelward_chip_power_watts[1m]) > 3'), 'some scrapes')
    assert query('node_textfile_scrape_error == 0') and not alerts('pending|firing')

    dashboard = json.loads(RULES.with_name('grafana-dashboard.json').read_text())

    def shown(title):
        [panel] = [panel for panel in dashboard['panels'] if panel['title'] == title]
        return [item['value'][1] for target in panel['targets']
                for item in query(target['expr'].replace('$instance', '.+'))]

    assert {panel['title'] for panel in dashboard['panels'] if not shown(panel['title'])} == {
        'Device memory by process', 'Link width', 'Errors in 5 minutes', 'Alerts in 5 minutes',
        'What is open'}
    assert shown('Open incidents') == ['0']
    assert (shown('Card state'), shown('Hosts not watched')) == (['1'], ['0'])

    node.drop()
    wait_for(lambda: alerts('firing') == {('AccelwardCardLost', DCU)}, 'the rule to fire')
    wait_for(lambda: shown('Alerts in 5 minutes'), 'the alert on the dashboard')
    assert (shown('Card state'), shown('Failed or lost')) == (['6'], ['1'])
    [began] = shown('What is open')
    assert shown('Open incidents') == ['1'] and abs(float(began) / 1000 - time.time()) < 600

    node.stop()
    wait_for(lambda: alerts('pending') == {('AccelwardDown', None)}, 'the stop to be noticed')
    assert alerts('firing') == {('AccelwardCardLost', DCU)} and shown('Hosts not watched') == ['1']
