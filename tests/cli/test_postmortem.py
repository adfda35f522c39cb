"""accelwardctl postmortem on files of another host, and the daemon's review of the last boot."""
import json
import os
import pathlib

import pytest

import fixture_recorder as rec
from chinese import ZH, assert_chinese
from fixture_host import as_nobody, wait_for
from fixture_recorder import END_S, Recording

CASES = pathlib.Path(__file__).resolve().parents[1] / 'cases'
RING = '/var/lib/accelward/recorder'
CARD = '0000:01:00.0'
PANIC = 'Panic#1 Part1\n<0>[ 1180.630462] Kernel panic - not syncing: Fatal hardware error!\n'


def ramp(start, end):
    return lambda share: start + (end - start) * share


def answers(postmortem):
    return {name: factor['answer'] for name, factor in postmortem['factors'].items()
            if factor['answer'] != 'no_sign'}


HISTORIES = {
    'memory fills and allocations fail': (
        lambda: Recording().run(percent=ramp(40, 99)).event(rec.DEVICE_OOM, 'no memory', count=3),
        'memory', {'device_memory': 'suspected'}, '3 failed allocations on 0000:01:00.0'),
    'memory only just full': (
        lambda: Recording().run(percent=ramp(40, 99)),
        'memory', {'device_memory': 'suspected'}, 'to 99%'),
    'memory grows with room left': (
        lambda: Recording().run(percent=ramp(20, 60)), 'unknown', {}, 'to 60%'),
    'memory reserved at the start': (
        lambda: Recording().run(percent=lambda share: 5 if share < 0.2 else 98),
        'unknown', {}, 'was flat'),
    'heat and power climb': (
        lambda: Recording().run(celsius=ramp(50, 88), watts=ramp(25, 71)),
        'thermal', {'heat': 'suspected', 'power': 'suspected'}, 'Device memory: no sign'),
    'only power climbs': (
        lambda: Recording().run(watts=ramp(25, 71)), 'power', {'power': 'suspected'}, 'to 71 W'),
    'warm for a long time': (
        lambda: Recording(290).run(celsius=lambda share: min(40 + 200 * share, 65)),
        'unknown', {}, 'The cause is unknown'),
    'all steady, with noise': (
        lambda: Recording().run(celsius=lambda share: 60 + round(share * 180) % 4,
                                watts=lambda share: 41 + round(share * 180) % 7),
        'unknown', {}, 'flat for the last 3 min at 92%'),
    'correctable errors rise': (
        lambda: Recording().run(errors=lambda share: int(share > 0.9)),
        'link', {'link': 'suspected'}, '18 correctable PCIe errors (BadTLP)'),
    'the clock is low on a hot chip': (
        lambda: Recording().run(celsius=90, mhz=600),
        'thermal', {'heat': 'suspected'}, 'busy at 90 °C, and slowed to 600 of 1080 MHz'),
    'the clock is low on a cool chip': (
        lambda: Recording().run(mhz=600), 'unknown', {}, 'The cause is unknown'),
    'the MCU has long said that 12 V is too low, and the card warms up': (
        lambda: Recording().run(celsius=ramp(50, 70), mcu_code=7593),
        'power', {'heat': 'suspected', 'power': 'suspected'}, 'its 12 V input is too low'),
    'the card counts link errors': (
        lambda: Recording().run(link_errors=lambda share: 500 + 40 * (share > 0.9)),
        'link', {'link': 'suspected'}, 'counted 40 new link errors'),
    'the card counted link errors long ago': (
        lambda: Recording().run(link_errors=lambda share: 500 + 40 * (share > 0.1)),
        'unknown', {}, 'The cause is unknown'),
    'one correctable error': (
        lambda: Recording().run().second(errors=1), 'unknown', {}, '1 correctable PCIe error '),
    'the link narrows': (
        lambda: Recording().run().second(width=4), 'link', {'link': 'suspected'}, 'x16 to x4'),
    'the port loses the link': (
        lambda: Recording().run().event(rec.LINK_DOWN, 'link down', device=rec.PORT),
        'link', {'link': 'yes'}, 'link down, at the end'),
    'a fatal error of some other device': (
        lambda: Recording().run().event(rec.AER, 'fatal', rec.FATAL, device=0x900),
        'unknown', {}, 'The cause is unknown'),
    'an old failed allocation': (
        lambda: Recording().event(rec.DEVICE_OOM, 'no memory').run(), 'unknown', {}, 'no sign'),
    'the host runs out': (
        lambda: Recording().run(free_mib=lambda share: int(90_000 - 89_000 * share)),
        'host', {'host_memory': 'suspected'}, 'only 1000.0 MiB of 256.0 GiB'),
    'nothing could be read': (
        lambda: Recording(aer_blind=True).run(percent=None, celsius=None, watts=None),
        'unknown', dict.fromkeys(['device_memory', 'heat', 'power', 'link'], 'unknown'),
        'Device memory: cannot tell'),
    'idle': (
        lambda: Recording().second(step=60).second(step=60).second(step=60),
        'unknown', {}, 'flat for the last 2 min'),
}


@pytest.mark.parametrize('history', HISTORIES)
def test_each_history_gets_its_own_answer(ctl, history):
    make, blame, wanted, words = HISTORIES[history]
    postmortem = ctl.json('postmortem', '-', input=bytes(make()))
    assert (postmortem['blame'], answers(postmortem)) == (blame, wanted)
    assert words in postmortem['summary']
    assert 'mindie (pid 4121, container 3f2a9c1b)' in postmortem['summary']
    assert postmortem['proven'] == ('yes' in wanted.values())
    assert postmortem['proven'] or any('For next time' in line for line in postmortem['advice'])


def test_the_text_has_answers_a_timeline_and_charts(ctl):
    recording = Recording(comm='a\x1b[2Jb').run(celsius=ramp(50, 88),
                                                errors=lambda share: int(share > 0.9))
    text = ctl('postmortem', '-', input=bytes(recording)).stdout.decode()
    rows = [' '.join(line.split()) for line in text.splitlines()]
    assert 'Heat suspected 0000:01:00.0 climbed from 50 to 88 C' in rows
    assert '21:19:43 -17 s 0000:01:00.0 a correctable error (18 times in 17 s)' in rows
    assert any(row.startswith('Temperature 50 °C ▂') and row.endswith('█ 88 °C') for row in rows)
    assert '\x1b' not in text and 'a?[2Jb' in text


def test_the_answers_and_the_next_steps_come_before_the_evidence(ctl):
    recording = Recording().run(celsius=ramp(50, 88))
    text = ctl('postmortem', '-', input=bytes(recording)).stdout.decode()
    places = [text.index(part) for part in ('Heat: suspected', 'Was it involved?', 'What to do',
                                            'Timeline (UTC)', 'the last 3 min\n')]
    assert places == sorted(places)


def in_chinese(ctl, *arguments, **options):
    """The text with no line breaks, which may fall anywhere in Chinese."""
    text = ctl(*arguments, env=ZH, **options).stdout
    text = text.decode() if isinstance(text, bytes) else text
    assert_chinese(text)
    return ''.join(text.split())


@pytest.mark.parametrize('history', ['memory fills and allocations fail', 'the host runs out',
                                     'the link narrows', 'nothing could be read', 'idle'])
def test_each_factor_is_answered_in_chinese(ctl, history):
    text = ctl('postmortem', '-', input=bytes(HISTORIES[history][0]()), env=ZH).stdout.decode()
    assert_chinese(text, quoted=['no memory'])
    assert '是否显存溢出' in text


def test_a_damaged_file_gives_what_is_left(ctl):
    records = Recording(20).run().records
    harmed = [record[:-1] + b'!' if index % 5 == 0 else record
              for index, record in enumerate(records)]
    lines = ctl('postmortem', '--records', '-', input=b''.join(harmed)[:-3]).stdout.splitlines()
    assert [json.loads(line)['sequence'] for line in lines] == \
        [index + 1 for index in range(len(records) - 1) if index % 5]


@pytest.mark.parametrize('content, message', [
    (b'', 'holds no record'), (b'[ 1.0] a kernel log\n', 'use accelwardctl diagnose'),
    (None, 'No such file')])
def test_what_is_not_a_recorder_is_refused(ctl, tmp_path, content, message):
    if content is not None:
        (tmp_path / 'file').write_bytes(content)
    assert message in ctl('postmortem', tmp_path / 'file', status=2).stderr


def test_a_host_with_no_record_says_so(ctl):
    assert ctl.json('postmortem') == {'ending': 'none'}


@pytest.fixture
def boot(host, daemon, ctl):
    """Starts the daemon after a recorded boot, and gives the post-mortem and the incidents."""
    def start(recording, card=True, alerts=1):
        host.write(RING, bytes(recording))
        host.write('/proc/sys/kernel/random/boot_id', '2b2b2b2b-2b2b-2b2b-2b2b-2b2b2b2b2b2b\n')
        if card:
            host.add_card(CARD)
        start.daemon = daemon()
        wait_for(lambda: '"review"' in ctl('postmortem', '--records').stdout, 'the review')
        wait_for(lambda: len(ctl.json('incidents')['incidents']) >= alerts, 'the alert')
        return ctl.json('postmortem'), ctl.json('incidents')['incidents']
    return start


def dated(host, path, text, after_end=1):
    os.utime(host.write(path, text), (END_S + after_end, END_S + after_end))


@pytest.mark.parametrize('path, text, witness', [
    ('/sys/fs/pstore/dmesg-erst-7', PANIC, 'pstore'),
    ('/var/lib/systemd/pstore/174000000/001/dmesg-efi-174000000101001', PANIC, 'pstore'),
    ('/var/crash/127.0.0.1-2025-02-19/vmcore-dmesg.txt', '[ 1180.6] Oops: 0002 [#1]\n', 'kdump'),
    ('/dev/kmsg', '6,1,900,-;BERT: Error records from previous boot:\n'
                  '6,2,901,-;[Hardware Error]: event severity: fatal\n', 'bert')])
def test_each_witness_of_a_panic_is_heard(host, boot, path, text, witness):
    dated(host, path, text)
    host.write('/sys/class/watchdog/watchdog0/bootstatus', '32\n')
    postmortem, [incident] = boot(Recording().run())
    assert (postmortem['ending'], incident['kind']) == ('panic', 'host_panic')
    assert [entry['witness'] for entry in postmortem['witnesses']
            if entry['finding'] == 'panic'] == [witness]


def test_an_error_that_only_pstore_saw_names_the_card(host, boot):
    lines = [f'<0>[ 1180.1] {{1}}[Hardware Error]: {line}' for line in (
        'Hardware error from APEI Generic Hardware Error Source: 0', 'event severity: fatal',
        ' Error 0, type: fatal', '  section_type: PCIe error', f'  device_id: {CARD}')]
    dated(host, '/sys/fs/pstore/dmesg-erst-7', '\n'.join(lines) + '\n' + PANIC)
    postmortem, [incident] = boot(Recording().run())
    assert (incident['device'], incident['blame']) == (CARD, 'link')
    assert any('unclean end 1' in line for line in incident['evidence'])


def test_an_older_panic_is_not_this_one(host, boot):
    dated(host, '/sys/fs/pstore/dmesg-erst-7', PANIC, after_end=-3600)
    dated(host, '/var/crash/old/vmcore-dmesg.txt', PANIC, after_end=-3600)
    postmortem, [incident] = boot(Recording().run())
    assert (postmortem['ending'], incident['kind']) == ('unexplained', 'unclean_boot')
    assert any('switch on kdump' in line for line in incident['advice'])


def test_a_watchdog_reset_is_alerted_once_and_travels_with_the_file(host, boot, daemon, ctl):
    host.write('/sys/class/watchdog/watchdog0/bootstatus', '32\n')
    postmortem, [incident] = boot(Recording().run(percent=ramp(40, 99)))
    assert postmortem['ending'] == 'watchdog_reset'
    assert incident['summary'].startswith(postmortem['summary'])
    assert incident['holders'][0]['pid'] == 4121
    boot.daemon.terminate()
    boot.daemon.wait()
    again = daemon()
    wait_for(lambda: ctl.json('postmortem', '--last')['ending'] == 'open', 'the next run')
    again.kill()
    again.wait()
    copied = ctl.json('postmortem', '-', input=host.path(RING).read_bytes())
    assert copied['summary'] == postmortem['summary']
    daemon()
    wait_for(lambda: len(ctl.json('incidents')['incidents']) > 1, 'the crash')
    assert [entry['kind'] for entry in ctl.json('incidents')['incidents']] == \
        ['unclean_boot', 'daemon_crash']
    crash = ctl.json('postmortem')
    assert crash['ending'] == 'daemon_crash'
    assert ctl.json('postmortem', *crash['earlier'])['summary'] == postmortem['summary']


def test_after_heat_and_a_hang_device_memory_is_answered_in_chinese(host, boot, ctl):
    """The daemon runs in English."""
    recording = Recording().run(celsius=ramp(50, 88)).event(rec.OVERHEAT,
                                                            rec.message('the chip is too hot'))
    host.write('/sys/class/watchdog/watchdog0/bootstatus', '32\n')
    postmortem, [incident] = boot(recording)
    assert (postmortem['ending'], postmortem['blame']) == ('watchdog_reset', 'thermal')
    unreviewed = in_chinese(ctl, 'postmortem', '-', input=bytes(recording))
    saved = in_chinese(ctl, 'postmortem')
    stored = in_chinese(ctl, 'explain', incident['id'])
    for text in (unreviewed, saved, stored):
        assert '是否显存溢出：无迹象' in text and '未见显存分配失败' in text
        assert '过热：疑似' in text and '从50°C升至88°C' in text and '芯片温度过高' in text
    assert '主机卡死，被看门狗复位' in saved and '主机卡死，被看门狗复位' in stored


@pytest.mark.skipif(os.geteuid() != 0, reason='only root can become another user')
def test_a_panic_reads_in_chinese_without_its_quoted_line(host, boot, ctl):
    dated(host, '/sys/fs/pstore/dmesg-erst-7', PANIC)
    _, [incident] = boot(Recording().run())
    assert 'Fatalhardwareerror' in ''.join(ctl('postmortem', env=ZH).stdout.split())
    with as_nobody(ctl) as nobody:
        for arguments in (['postmortem'], ['explain', incident['id']]):
            text = in_chinese(nobody, *arguments)
            assert '/sys/fs/pstore中有panic记录' in text and 'Fatal' not in text


def test_a_clean_shutdown_is_no_alert(boot):
    postmortem, incidents = boot(Recording().run().stop(), alerts=0)
    assert (postmortem['ending'], incidents) == ('clean', [])


def test_a_card_that_never_came_back_is_reported(boot):
    _, [incident] = boot(Recording().run().stop(), card=False)
    assert (incident['kind'], incident['device']) == ('card_missing', CARD)
    assert 'serial SN77, did not come back' in incident['summary']


def test_a_panic_after_the_daemon_stopped_is_not_blamed_on_the_record(host, boot):
    dated(host, '/sys/fs/pstore/dmesg-erst-7', PANIC, after_end=7200)
    postmortem, _ = boot(Recording().run(percent=ramp(40, 99)).stop())
    assert (postmortem['ending'], postmortem['blame']) == ('panic', 'unknown')
    assert set(answers(postmortem).values()) == {'unknown'}


def test_an_idle_host_is_not_written_about(host, daemon, ctl):
    host.add_card(CARD)
    daemon()
    idle = wait_for(lambda: (status := ctl.json('status')).get('recorder', {}).get('idle')
                    and status, 'the recorder to go idle')
    times = {idle['time']}
    wait_for(lambda: times.add(ctl.json('status')['time']) or len(times) > 5, 'some seconds')
    assert ctl.json('status')['recorder']['writes'] - idle['recorder']['writes'] <= 2
