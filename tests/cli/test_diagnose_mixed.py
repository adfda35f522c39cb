"""diagnose on logs that mix writers, boots and forms, or that only look like faults."""
import pytest

from test_diagnose_cases import CASES

DCU = 'hycu 0000:43:00.0: hycu:'
LOST = f'{DCU} PCIe link lost\n'
PANIC = 'Kernel panic - not syncing: only text\n'
PAGE_FAULT = f'{DCU} [gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:8 pasid:32770'


def events(ctl, text):
    return ctl.json('diagnose', input=text, status=None, env={'TZ': 'UTC'})['events']


def verbose(day, transport, message):
    return (f'Wed 2025-10-{day} 04:27:13.123456 UTC [s=ab;i=1;b=cd;m=1;t=2;x=3]\n'
            f'    _TRANSPORT={transport}\n    MESSAGE={message}')


SAMPLES = {
    'a tag that is a container id': (f'Oct 15 05:27:13 n1 3f2a1b9c0d11[812]: {PANIC}', []),
    'no host name': (f'Oct 15 05:27:13 python3[812]: {PANIC}', []),
    'a process in a verbose journal': (verbose('01', 'stdout', PANIC), []),
    'words that end like a lead': ('secret 207001\norder barcode=507010 shipped\n', []),
    'a lead of two words': ('failed, retcode=507010\n', ['card_lost']),
    'a prompt': ("INFO 10-14 21:05:33 [logger.py:39] prompt: 'is error code 507010 bad?'\n", []),
    'dmesg after an export': ('__REALTIME_TIMESTAMP=1760000000000000\n_TRANSPORT=stdout\n'
                              f'MESSAGE=hello\n\n[ 5.000000] {LOST}', ['card_lost']),
    'a variable that is named like a field': (f'SYSLOG_FACILITY=local0\n[ 5.000000] {LOST}',
                                              ['card_lost']),
    'the other stream between two parts': (
        '2025-10-15T04:27:13.1Z stderr P torch.OutOfMemoryError: HIP out of\n'
        '2025-10-15T04:27:13.2Z stdout F hello\n'
        '2025-10-15T04:27:13.3Z stderr F  memory. Tried\n', ['device_oom']),
    'a process called pgrep': (f'[Wed Oct 15 04:27:13 2025] {PAGE_FAULT}, for process pgrep pid 4 '
                               'thread pgrep pid 4)\n', ['vm_fault']),
    'a hole at the start': ('\0' * 200000 + LOST, ['card_lost']),
    'a hole in the middle': ('text\n' * 2000 + '\0' * 200000 + LOST, ['card_lost']),
    'blanks as entities': (LOST.replace(' ', '&nbsp;'), ['card_lost']),
    'wide blanks': (LOST.replace(' ', '\u3000'), ['card_lost']),
    'an empty serial': (f'{DCU}(serial:)XID:81, pasid:1, pid:5, tgid:5, sub block: 0, info:VM '
                        'fault for process python\n', ['vm_fault']),
    'another wording of a false recovery': (
        '[ascend] [drv_pcie] [ERROR] [devdrv_slot_reset 12] <kworker/0:1:5:5> Resume of top '
        'business(vnic/hdc/devmm) still need to do.\n', ['device_error']),
}


@pytest.mark.parametrize('name', SAMPLES)
def test_what_counts(ctl, name):
    text, kinds = SAMPLES[name]
    assert [event['kind'] for event in events(ctl, text)] == kinds


def test_a_verbose_journal_is_dated_by_its_headings(ctl):
    found = events(ctl, verbose('01', 'kernel', LOST) + verbose('08', 'kernel', PANIC))
    assert [event['time'][:10] for event in found] == ['2025-10-01', '2025-10-08']


def test_another_programs_line_does_not_end_a_kernel_report(ctl):
    lines = [f'{PAGE_FAULT})', f'{DCU}  for process python3 pid 4242 thread python3 pid 4242)']
    [event] = events(ctl, ''.join(f'Oct 15 04:27:13 n1 kernel: [ 5123.456700] {line}\n'
                                  'Oct 15 04:27:13 n1 systemd[1]: Started.\n' for line in lines))
    assert event['pid'] == 4242


def test_the_same_uptime_in_another_boot_is_another_incident(ctl):
    text = ''.join(f'2025-10-{day}T04:00:00+00:00 n1 kernel: [   30.123456] {LOST}'
                   for day in (11, 18))
    assert len(ctl.json('diagnose', input=text, status=1)['incidents']) == 2


def test_many_correctable_errors_leave_room_for_a_fatal_one(ctl):
    def error(bus, severity):
        return (f'pcieport 0000:{bus:02x}:00.0: PCIe Bus Error: severity={severity}, '
                'type=Physical Layer, (Receiver ID)\n')

    found = events(ctl, ''.join(error(bus, 'Corrected') for bus in range(1, 200))
                   + error(1, 'Uncorrected (Fatal)'))
    assert 'fatal' in [event['severity'] for event in found]


def test_parts_that_add_up_to_a_long_line_give_the_warning(ctl):
    text = f'2025-10-15T04:27:13.1Z stderr P {"x" * 16000}\n' * 5
    assert 'longer than 64' in ctl.json('diagnose', input=text)['warnings'][0]


def test_prose_after_a_dump_is_no_part_of_the_kernels_name(ctl):
    head = (CASES / 'k100-reshape-and-cache.log').read_text().partition('kernel name: ')[0]
    name = 'Cijk_Alik_Bljk_HB_MT128x64x32_SN_APM1_AF0EM1'
    assert events(ctl, f'{head}kernel name: {name}\n\nThanks.\n')[0]['kernel'] == name
