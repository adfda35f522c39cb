"""--html on explain and postmortem, and the pages of a bundle, in a real browser."""
import copy
import http.server
import json
import math
import os
import resource
import threading
from pathlib import Path

import pytest

import fixture_recorder as rec
from browser import HOSTILE, PHONE
from chinese import ZH, assert_chinese
from fixture_host import as_nobody, wait_for
from fixture_recorder import Recording
from published import DROPOUT, NPU, SECRET, record
from test_bundle import unpack
from test_diagnose_trees import plant, skipped
from test_postmortem import PANIC, RING, dated

LANGUAGES = {'en': {}, 'zh-CN': ZH}
SAVED = '/var/lib/accelward/public/postmortems/00000001-watchdog_reset.rec'


def near(value):
    """In pixels. A line has a width."""
    return pytest.approx(value, abs=2)


def along(axis, first, second, share):
    return near(axis[first] + share * (axis[second] - axis[first]))


def hot_host():
    def heat(share):
        return None if 0.3 < share < 0.4 else 48 + 44 * max(share - 0.2, 0) ** 0.7 / 0.8 ** 0.7

    recording = Recording(290)
    for second in range(1, 291):
        share = second / 290
        recording.second(percent=min(30 + 200 * share, 82), celsius=heat(share),
                         watts=22 if share < 0.2 else 64 + 5 * math.sin(second),
                         errors=int(second == 200), free_mib=200_000 - 150 * second)
        if second % 5 == 0:
            recording.bmc(rpm=4000 + second % 3 * 60)
    return recording


@pytest.fixture
def page(tmp_path):
    return tmp_path / 'page.html'


def test_the_checks_see_a_request_and_the_policy_stops_it(ctl, host, browser, page):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    asked = []
    record(host, DROPOUT)
    ctl('explain', '--html', page)
    with http.server.ThreadingHTTPServer(('127.0.0.1', 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        address = f'http://127.0.0.1:{server.server_port}/seen'
        page.write_text(page.read_text().replace(
            '</main>', f'<img src="{address}"><script>ran=1</script></main>'))
        assert browser.open(page).evaluate('typeof ran') == 'undefined' and asked == []
        opened = browser.open(page, policy=False)
        assert opened.requests == [address] and asked == ['/seen'] and opened.evaluate('ran') == 1
        with pytest.raises(AssertionError):
            browser.check(page)
        server.shutdown()


def test_an_incident_has_its_verdict_first_then_charts_then_details(ctl, host, browser, page):
    record(host, DROPOUT)
    text = ctl('explain').stdout
    assert ctl('explain', '--html', page).stdout == f'{text}\nWrote {page}\n'
    shown = browser.check(page, shows=[
        'Fenced; ended 1 process.', 'thermal (heat), suspected and not proven', 'kunpeng1',
        *DROPOUT['evidence'], *DROPOUT['advice'], DROPOUT['events'][0]['text'], 'SN-THEN',
        'mindie:2.1', 'not done (observed only)', 'and 2 more events, not kept'])
    assert shown.texts('.verdict.bad h1') == [f'Ascend 310P {NPU} (slot 4) dropped off the bus.']
    assert shown.texts('h2') == ['Evidence', 'Ruled out', 'Suspected, not proven', 'What to do',
                                 'Before the incident', 'First cause', 'What followed',
                                 'Holders at the time', 'Actions', 'At the time']
    assert set(shown.texts('h2')) <= set(text.splitlines())


def test_charts_put_each_reading_at_its_time_and_value(ctl, host, browser, page):
    incident = copy.deepcopy(DROPOUT)
    incident['time'] = incident['events'][0]['time'] = '2025-03-01T08:15:00.000Z'
    incident['events'][1]['time'] = '2025-03-01T08:15:30.000Z'
    incident['card'].update(temperature_limit=90.0, ages={'memory_used': 0, 'temperature': 60})
    record(host, incident)
    ctl('explain', '--html', page, env={'TZ': 'CST-8'})
    shown = browser.check(page, shows=['UTC+0800'])
    for width in (None, PHONE):
        if width:
            shown.resize(width)
        memory, holders, heat = shown.charts.values()
        times, (line,) = heat['times'], heat['lines']
        assert memory['times'] == holders['times'] == times and len(times) == (3 if width else 6)
        assert memory['marks'] == heat['marks'] == [along(times, '16:10', '16:14', 5 / 4),
                                                    along(times, '16:10', '16:14', 5.5 / 4)]
        assert memory['lines'][0]['right'] == near(memory['marks'][0])
        assert line['right'] == near(times['16:14']) and line['pieces'] == 2
        assert line['left'] == along(times, '16:14', '16:10', 298 / 240)
        assert [line['bottom'], line['top'], *heat['limits']] == [
            along(heat['values'], '0', '100', share) for share in (0.55, 0.713, 0.9)]
    assert heat['title'] == 'Temperature (°C)'
    assert heat['legend'] == [f'{NPU} peak 71.3 °C', 'limit 90 °C']
    assert memory['legend'] == [f'{NPU} peak 18 GiB', 'capacity 21 GiB']
    assert holders['legend'] == ['mindie, pid 4121 peak 17 GiB']


@pytest.mark.parametrize('language', LANGUAGES)
def test_a_jobs_text_stays_text(ctl, host, browser, page, language):
    def hostile(value, key=''):
        if isinstance(value, dict):
            return {name: hostile(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [hostile(each) for each in value]
        return f'{HOSTILE}{key}' if isinstance(value, str) and key != 'time' else value

    incident = hostile(DROPOUT)
    incident['holders'].append(dict(DROPOUT['holders'][0], comm='<script>', exited=False,
                                    image='x' * 200))
    incident['evidence'].append('\x1b[2J\u202eflipped')
    record(host, incident)
    ctl('explain', '--html', page, env=LANGUAGES[language])
    shown = browser.check(page, language, shows=[
        '?[2J???flipped',
        *(HOSTILE + key for key in ('summary', 'meaning', 'text', 'comm', 'image', 'name'))])
    assert '<script>' in shown.texts('td') and HOSTILE in shown.evaluate('document.title')

    ctl('postmortem', '-', '--html', page, env=LANGUAGES[language],
        input=bytes(Recording(20, comm='<script>').run().event(rec.OVERHEAT, HOSTILE)))
    shown = browser.check(page, language, shows=[HOSTILE])
    assert '<script>' in shown.texts('td')
    assert any(key.startswith('<script>') for key in shown.texts('.key'))


@pytest.mark.parametrize('language', LANGUAGES)
def test_a_postmortem_has_its_factors_and_every_series(ctl, browser, page, language):
    recording, env = bytes(hot_host()), LANGUAGES[language]
    answer = ctl.json('postmortem', '-', '--html', page, input=recording, env=env)
    shown = browser.check(page, language, shows=['taishan', '21:20:00'])
    charts = list(shown.charts.values())
    stored = [*answer['cards'][0]['past'], *answer['host']['past'], *answer['bmc']['past'],
              'of the holder']
    assert len(charts) == len(stored) >= 11
    assert all(chart['times'] == charts[0]['times'] and chart['marks'] == charts[0]['marks'] and
               chart['lines'][0]['right'] == near(chart['marks'][-1]) for chart in charts)
    if language == 'zh-CN':
        assert_chinese(shown.text, quoted=['a correctable error'])
        assert '温度（°C）' in shown.charts
        return
    assert shown.charts['Temperature (°C)']['lines'][0]['pieces'] == 2
    assert shown.charts['Mean speed of the fans (rpm)']['lines'][0]['pieces'] == 1
    for sentence in (*answer['advice'], *(each['reason'] for each in answer['factors'].values()),
                     *(moment['text'] for moment in answer['timeline'])):
        assert sentence in shown.text


def test_the_bmcs_readings_have_charts(ctl, host, browser, page):
    past = {key: {'step': 2, 'values': [top / 2, top] * 30 + [None] * 30}
            for key, top in (('fan_speed', 40), ('inlet_temperature', 26), ('power', 900))}
    record(host, dict(DROPOUT, time='2025-03-01T08:15:00.000Z', card={}, holders=[], events=[],
                      bmc={'age': 60, 'fan_unit': 'percent', 'past': past}))
    ctl('explain', '--html', page)
    charts = browser.check(page).charts
    assert {title: chart['legend'] for title, chart in charts.items()} == {
        'Mean speed of the fans (%)': ['BMC peak 40%'],
        'Inlet temperature (°C)': ['BMC peak 26 °C'], 'Host power (W)': ['BMC peak 900 W']}
    assert all(chart['lines'][0]['right'] == near(chart['times']['08:14:00'])
               for chart in charts.values())


def test_the_verdict_is_green_only_for_a_clean_end(ctl, host, page):
    def tone(*arguments, **options):
        ctl('postmortem', *arguments, '--html', page, **options)
        return page.read_text().split('<section class="verdict')[1].split('"')[0].strip()

    assert tone('-', input=bytes(Recording(5).run().stop())) == 'good'
    assert tone('-', input=bytes(Recording(5).run())) == ''
    assert tone() == '' and 'No reboot or crash is on record.' in page.read_text()
    for ending, wanted in (('panic', 'bad'), ('daemon_crash', 'warning'), ('of_next_year', '')):
        host.write('/bundle/postmortem.json', json.dumps({'ending': ending}))
        assert tone(host.path('/bundle')) == wanted


def test_a_page_is_private_and_has_no_more_than_its_users_text(ctl, host, page):
    record(host, DROPOUT)
    ctl('explain', '--html', page, umask=0)
    assert SECRET in page.read_text() and page.stat().st_mode & 0o777 == 0o600
    host.path('/var/lib/accelward/commands.jsonl').chmod(0o600)
    host.path('/var/lib/accelward/incidents.jsonl').chmod(0o600)
    public = dict(DROPOUT, format=1, events=[{'kind': 'aer'}])
    host.write('/var/lib/accelward/public/incidents.jsonl', json.dumps(public) + '\n')
    with as_nobody(ctl) as other:
        folder = Path(other.command[-1]).with_name('pages')
        folder.mkdir()
        assert 'Permission denied' in other('explain', '--html', folder / 'a', status=2).stderr
        folder.chmod(0o777)
        other('explain', '--html', folder / 'a')
        text = (folder / 'a').read_text()
    assert 'mindie' in text and SECRET not in text and DROPOUT['events'][0]['text'] not in text


def test_bad_paths_get_a_clear_error_and_nothing_is_harmed(ctl, host, tmp_path):
    record(host, DROPOUT)
    folder = tmp_path / 'out'
    folder.mkdir()
    (folder / 'ticket.tar').write_text('precious')
    (folder / 'link').symlink_to('ticket.tar')
    (folder / 'dangling').symlink_to('made')
    os.mkfifo(folder / 'pipe')
    before = sorted(folder.iterdir())
    for path, error in {
            'link': 'symbolic link', 'dangling': 'symbolic link', 'pipe': 'not a regular file',
            '.': 'not a regular file', 'ticket.tar': 'not an earlier page', 'no/a': 'No such file',
            'new/': 'No such file', 'ticket.tar/a': 'Not a directory', 'x' * 300: 'too long',
            '': 'must follow --html', '--json': 'must follow --html'}.items():
        for command in ('explain', 'postmortem'):
            result = ctl(command, '--html', path, cwd=folder, status=2)
            assert error in result.stderr and result.stdout == ''
    assert '--records' in ctl('postmortem', '--records', '--html', 'a', cwd=folder, status=2).stderr
    ctl('explain', '99', '--html', 'a', cwd=folder, status=2)
    record(host)
    ctl('explain', '--html', 'a', cwd=folder, status=2)
    assert sorted(folder.iterdir()) == before and (folder / 'ticket.tar').read_text() == 'precious'


def test_a_write_that_fails_leaves_the_earlier_page_whole(ctl, host, page):
    record(host, DROPOUT)
    ctl('explain', '--html', page)
    earlier = page.read_bytes()
    assert 'File too large' in ctl(
        'explain', '--html', page, status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))).stderr
    assert page.read_bytes() == earlier and list(page.parent.glob('page*')) == [page]


def test_a_bundle_has_the_pages_without_its_secrets(ctl, host, browser, page, tmp_path):
    incident = copy.deepcopy(DROPOUT)
    line = f'prompt: {SECRET} NPU out of memory'
    incident['events'].append({'kind': 'device_oom', 'origin': 'job_output', 'text': line})
    incident['evidence'].append(f'The job printed: {line}')
    record(host, incident)
    host.write(SAVED, bytes(hot_host()))
    ctl('explain', '--html', page)
    assert page.read_text().count(SECRET) == 3
    archive = tmp_path / 'ticket.tar'
    listed = ctl.json('bundle', '-o', archive)['files']
    files = unpack(archive)
    for command, stem in (('explain', 'incident'), ('postmortem', 'postmortem')):
        for language, name in (('en', f'{stem}.html'), ('zh-CN', f'{stem}.zh_CN.html')):
            assert name in listed and SECRET not in files[name]
            ctl(command, archive, '--html', page, env=LANGUAGES[language])
            assert page.read_text() == files[name]
            shown = browser.check(page, language, shows=['mindie'])
            assert len(shown.charts) >= 3
    assert_chinese(shown.text, quoted=['a correctable error'])


def test_diagnose_does_not_take_a_bundles_pages_for_logs(ctl, host, tmp_path):
    record(host, DROPOUT)
    host.write(SAVED, bytes(hot_host()))
    ctl('bundle', '-o', tmp_path / 'ticket.tar')
    folder = plant(tmp_path / 'unpacked', unpack(tmp_path / 'ticket.tar'))
    answer = ctl.json('diagnose', folder / 'incident.json', *folder.glob('*.html'), status=1)
    assert skipped(answer) == {'summary': 4}


def test_the_pages_of_a_crash_that_the_daemon_found(ctl, host, daemon, browser, page):
    host.write(RING, bytes(hot_host()))
    host.write('/proc/sys/kernel/random/boot_id', '2b2b2b2b-2b2b-2b2b-2b2b-2b2b2b2b2b2b\n')
    host.add_card(NPU)
    dated(host, '/sys/fs/pstore/dmesg-erst-7', PANIC.replace('1180', '1290'))
    daemon()
    wait_for(lambda: ctl.json('incidents')['incidents'] and
             ctl.json('postmortem')['ending'] == 'panic', 'the alert')
    for command in ('explain', 'postmortem'):
        for language, env in LANGUAGES.items():
            ctl(command, '--html', page, env=env)
            shown = browser.check(page, language, shows=['mindie', 'Fatal hardware error'])
            shown.screenshot(f'{command}-{language}')
            assert len(shown.texts('.verdict.bad')) == 1 and len(shown.charts) >= 5
        assert_chinese(shown.text, quoted=['a correctable error', 'Fatal hardware error',
                                           'Kernel panic - not syncing'])


def test_what_a_release_stored_makes_a_page(ctl, browser, page):
    bundle = Path(__file__).parent / 'released/0.1.0/bundle.tar.gz'
    for command in ('postmortem', 'explain'):
        answer = ctl.json(command, bundle, '--html', page)
        shown = browser.check(page, shows=answer.get('incident', answer)['advice'])
    assert len(shown.charts) >= len(answer['card']['past']) > 0
    shown.screenshot('released')
