"""What a soak concludes from its log."""
import tarfile

import pytest

from browser import HOSTILE, browser  # noqa: F401
from chinese import ZH, assert_chinese
from fixture_host import wait_for
from soak_log import CARDS, PHASES, GiB, SoakLog

DOWN = {'end': 'host_down', 'why': 'x'}
FAILED = {'end': 'load_failed', 'why': 'x'}


def overheats(fans_before=None, fans_after=None):
    log = SoakLog().up_to('heat', fans=fans_before)
    log.add('edge').samples(60, 8, temperature=lambda at: 56 + at / 2, frequency=500,
                            frequency_max=1080, second={'temperature': 60})
    if fans_after:
        log.fans(fans_after)
    return log.end('hot', device=CARDS[0], why='x')


def long_answer(log, seconds=20, **readings):
    return log.add('edge').samples(seconds, 1, host={'tokens': lambda at: 100 * (at + 1)},
                                   **readings)


def fails_at(*lengths, **readings):
    log = SoakLog().up_to('length')
    for tokens in lengths:
        long_answer(log, **readings).add('failure', tokens=tokens, what='x', quote=HOSTILE)
    return log.end(**FAILED)


def errs(count, **end):
    log = SoakLog().up_to('heat').add('edge')
    log.samples(60, 8, second={'aer_correctable': lambda at: 7 + at * count // 59})
    log.rest['aer_correctable'] = None
    return log.end(**end) if end else log.end(answers=9).passes('power', 'length')


def at_an_edge(**end):
    return SoakLog().up_to('power').samples(4).add('edge').end(**end)


CAUSES = {
    'heat': (overheats(), 'heat', True),
    'crash_when_nearly_hot': (SoakLog().up_to('heat').add('edge').samples(60, 8, temperature=82)
                              .end(**DOWN), 'heat', False),
    'crash_at_an_edge': (at_an_edge(**DOWN), 'power', False),
    'dropout_at_an_edge': (at_an_edge(end='card_failed', device=CARDS[1], why='x'), 'power', False),
    'hang_at_an_edge': (at_an_edge(hung=True, **DOWN), 'unknown', False),
    'server_dies_at_an_edge': (at_an_edge(**FAILED), 'software', False),
    'crash_under_steady_load': (SoakLog().up_to('heat').add('edge').samples(60, 8).end(**DOWN),
                                'unknown', False),
    'dropout_under_steady_load': (SoakLog().up_to('heat').add('edge').samples(60, 8)
                                  .end('card_failed', device=CARDS[1], why='x'), 'card', False),
    'crash_in_a_long_answer': (long_answer(SoakLog().up_to('length')).end(**DOWN), 'software',
                               False),
    'crash_early_in_a_long_answer': (long_answer(SoakLog().up_to('length'), 3).end(**DOWN),
                                     'software', False),
    'one_length_once': (fails_at(2048), 'software', False),
    'one_length_twice': (fails_at(2048, 2047), 'software', True),
    'two_lengths': (fails_at(2048, 900), 'software', False),
    'memory_fills': (fails_at(2048, memory_used=lambda at: (19 + at / 10) * GiB), 'memory', False),
    'memory_is_refused': (fails_at(2048).add('sign', suspect='memory', answer='yes', reason='x'),
                          'memory', True),
    'memory_was_always_full': (long_answer(SoakLog(rest={'memory_used': 20.9 * GiB})
                                           .up_to('length')).end(**DOWN), 'software', False),
    'link_errors': (errs(300), 'link', True),
    'link_errors_and_a_crash': (errs(300, **DOWN), 'link', False),
    'the_card_reports_its_power': (SoakLog().passes(*PHASES).add(
        'sign', suspect='power', answer='suspected', reason='x'), 'power', False),
}
INCOMPLETE = {
    'elsewhere': SoakLog().passes(*PHASES, power=15, utilisation=0),
    'one_card_of_two': SoakLog().passes(*PHASES, second={'power': 15, 'utilisation': 0}),
    'no_readings': SoakLog().passes(*PHASES, power=None, utilisation=None),
    'busy_before': SoakLog(rest={'power': 66, 'utilisation': 97}).passes(*PHASES),
    'works_now_and_then': SoakLog().passes(*PHASES, power=15,
                                           utilisation=lambda at: 90 * (at % 10 == 0)),
    'only_the_last_phase_still_shows': SoakLog().up_to('length').samples(2, 1)
    .samples(3, 1, power=15, utilisation=0).end(answers=1, longest=3200),
    'never_rests': SoakLog().up_to('power').samples(4, power=66).add('edge').samples(4, 8).end()
                            .passes('length'),
    'short_answers': long_answer(SoakLog().up_to('length')).end(answers=4, longest=512),
    'a_phase_is_missing': SoakLog().passes(*PHASES[:-1]),
    'interrupted': SoakLog().up_to('heat').samples(9, 8).end('stopped', why='x'),
    'fails_at_once': SoakLog().up_to('memory').add('failure', what='x').end(**FAILED),
}


def saved(host, log):
    host.write('/var/lib/accelward/soaks/00000001.jsonl', log.text() + '\n{"type": "over"}')


@pytest.mark.parametrize('name', CAUSES)
def test_the_cause(host, ctl, name):
    log, cause, proven = CAUSES[name]
    saved(host, log)
    report = ctl.json('soak', '--last', status=1)
    assert (report['result'], report['cause'], report['proven']) == ('fail', cause, proven)
    assert ('Device memory did not run out.' in report['summary']) == (cause != 'memory')
    assert_chinese(ctl('soak', '--last', status=1, env=ZH).stdout,
                   quoted=[HOSTILE, 'ascend-dmi is not installed'])


@pytest.mark.parametrize('name', INCOMPLETE)
def test_a_load_that_tested_nothing_is_no_pass_and_no_failure(host, ctl, name):
    saved(host, INCOMPLETE[name])
    report = ctl.json('soak', '--last', status=3)
    assert report['result'] == 'incomplete' and 'cause' not in report
    assert report['cards'][1]['result'] == 'incomplete'
    assert report['cards'][0]['result'] == ('pass' if name == 'one_card_of_two' else 'incomplete')
    assert_chinese(ctl('soak', '--last', status=3, env=ZH).stdout,
                   quoted=['ascend-dmi is not installed'])


@pytest.mark.parametrize('log', [
    SoakLog().passes(*PHASES), errs(3),
    SoakLog(tested=(True, False)).passes(*PHASES, second={'power': 15, 'utilisation': 0}),
    SoakLog().passes(*PHASES).add('sign', suspect='memory', answer='yes', reason='x'),
], ids=['sound', 'rare_errors', 'the_named_card', 'another_job_ran_out'])
def test_a_pass(host, ctl, log):
    saved(host, log)
    report = ctl.json('soak', '--last')
    assert {factor['answer'] for factor in report['factors'].values()} == {'no_sign'}


def test_the_time_of_a_failure_leaves_out_the_wait_for_its_repeat(host, ctl):
    saved(host, fails_at(2048, 2047))
    assert 'failed 20 s into its length phase' in ctl.json('soak', '--last', status=1)['summary']


def test_what_cannot_be_seen_is_not_ruled_out(host, ctl):
    saved(host, SoakLog().passes(*PHASES, temperature=None, aer_correctable=None,
                                 memory_used=None))
    report = ctl.json('soak', '--last')
    assert [report['factors'][name]['answer'] for name in ('heat', 'link', 'memory')] == \
        ['unknown'] * 3
    assert f'The temperature of {CARDS[0]} is not known' in report['evidence'][0]


@pytest.mark.parametrize('before, after, evidence', [
    (4000, 4100, 'The card rose 46 °C and no fan sped up: they stayed at 4100 rpm.'),
    (4000, 9000, 'The fans sped up from 4000 rpm to 9000 rpm, and that was not enough.'),
    (14000, 14000, 'The fans were already fast, at 14000 rpm.'),
    (4000, None, 'Whether the fans sped up is not known, for want of readings from the BMC.'),
    (None, None, 'Whether the fans sped up is not known, for want of readings from the BMC.'),
])
def test_the_fans_are_blamed_only_on_their_readings(host, ctl, before, after, evidence):
    saved(host, overheats(before, after))
    report = ctl.json('soak', '--last', status=1)
    assert report['evidence'][0] == evidence
    assert f'The clock of {CARDS[0]} was at 500 of 1080 MHz.' in report['evidence']
    assert ('No fan sped up.' in report['summary']) == (after == 4100)
    assert [card['result'] for card in report['cards']] == ['fail', 'incomplete']


def test_the_daemon_finishes_a_log_that_a_crash_cut_in_a_line(host, ctl, daemon):
    host.add_card(CARDS[0])
    log = SoakLog().up_to('power').samples(4).add('edge')
    host.write('/var/lib/accelward/soaks/current.jsonl', log.text() + '\n{"type":"sam\0\0\0')
    assert 'the daemon has yet to look' in ctl('soak', '--last', status=2).stderr
    daemon()
    report = ctl.json('soak', '--last', status=1)
    assert report['summary'].startswith(
        'The soak failed 4 s into its power phase: the host restarted without a shutdown. '
        'The likely cause is power')
    [incident] = wait_for(lambda: [each for each in ctl.json('incidents')['incidents']
                                   if each['kind'] == 'soak'], 'the alert')
    assert (incident['id'], incident['blame'], incident['proven']) == \
        (report['incident'], 'power', False)
    assert any('Device memory' in sentence for sentence in incident['ruled_out'])
    assert_chinese(ctl('explain', env=ZH).stdout)


@pytest.mark.parametrize('text, message', [
    ('', 'it is damaged'), ('{"type": "sample"}', 'it is damaged'),
    (SoakLog(format=2).text(), 'a later version'),
])
def test_a_log_that_cannot_be_read_is_named_and_blocks_no_later_soak(host, ctl, daemon, text,
                                                                     message):
    host.write('/var/lib/accelward/soaks/current.jsonl', text)
    daemon()
    assert message in ctl('soak', '--last', status=2).stderr
    assert host.path('/var/lib/accelward/soaks/00000001.jsonl').read_text() == text


def test_a_bundle_has_the_last_soak_without_the_loads_words(host, ctl, tmp_path):
    saved(host, fails_at(2048, 2047))
    ctl('bundle', '--output', tmp_path / 'ticket.tar')
    with tarfile.open(tmp_path / 'ticket.tar') as archive:
        texts = {member.name.rpartition('/')[2]: archive.extractfile(member).read().decode()
                 for member in archive if '/soak.' in member.name}
    assert '"cause": "software"' in texts['soak.json']
    assert '<svg' in texts['soak.html'] and '压力测试未通过：软件' in texts['soak.zh_CN.html']
    assert not any('onerror' in text for text in texts.values())


@pytest.mark.parametrize('language, env', [('en', {}), ('zh-CN', ZH)])
def test_the_page(host, ctl, browser, tmp_path, language, env):  # noqa: F811
    saved(host, fails_at(2048, 2047))
    ctl('soak', '--last', '--html', tmp_path / 'soak.html', status=1, env=env)
    page = browser.check(tmp_path / 'soak.html', language, shows=[HOSTILE])
    assert len(page.charts) == 6
    assert len({tuple(chart['times'].items()) for chart in page.charts.values()}) == 1
    page.screenshot(f'soak-{language}')
