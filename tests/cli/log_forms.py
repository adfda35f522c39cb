"""The forms in which people save a log. Each takes its lines, and gives the file's bytes."""
import gzip
import json
import lzma
import re
import struct
import subprocess

MICROSECONDS = 1750000000 * 10**6


def joined(lines, end='\n', encoding='utf-8'):
    return ''.join(line + end for line in lines).encode(encoding)


def each(change):
    return lambda lines: joined(change(line) for line in lines)


def prefixed(prefix):
    return each(lambda line: prefix + line)


def zstd(data):
    return subprocess.run(['zstd', '-c'], input=data, stdout=subprocess.PIPE, check=True).stdout


def docker(line):
    record = json.dumps({'log': line + '\n', 'stream': 'stderr', 'time': '2025-06-15T15:06:40.1Z'})
    return record.replace('<', '\\u003c').replace('>', '\\u003e')


def cri_parts(line):
    return (f'2025-06-15T15:06:40.1Z stderr P {line[:25]}\n'
            f'2025-06-15T15:06:40.1Z stderr F {line[25:]}')


def journal_fields(transport, message):
    return {'__CURSOR': 's=1', '__REALTIME_TIMESTAMP': str(MICROSECONDS), '_BOOT_ID': '1',
            '_TRANSPORT': transport, 'MESSAGE': message, '_HOSTNAME': 'dcu-01'}


def export(transport):
    return each(lambda line: ''.join(f'{key}={value}\n' for key, value
                                     in journal_fields(transport, line).items()))


def binary_export(lines):
    return b''.join(b'__REALTIME_TIMESTAMP=%d\nMESSAGE\n' % MICROSECONDS
                    + struct.pack('<Q', len(line.encode())) + line.encode() + b'\n\n'
                    for line in lines)


ANY_LOG = {
    'crlf': lambda lines: joined(lines, '\r\n'),
    'cr': lambda lines: joined(lines, '\r'),
    'no last line end': lambda lines: joined(lines)[:-1],
    'bom': lambda lines: joined(lines, encoding='utf-8-sig'),
    'utf-16': lambda lines: joined(lines, '\r\n', 'utf-16'),
    'utf-16be, no bom': lambda lines: joined(lines, encoding='utf-16-be'),
    'utf-32': lambda lines: joined(lines, encoding='utf-32'),
    'gbk': lambda lines: joined(['值班记录：服务没有响应'] + lines, encoding='gbk'),
    'zeros from a crash': lambda lines: b'booted\n' + bytes(9000) + joined(lines),
    'gzip': lambda lines: gzip.compress(joined(lines)),
    'xz of utf-16': lambda lines: lzma.compress(joined(lines, encoding='utf-16')),
    'zstd': lambda lines: zstd(joined(lines)),
    'mail': lambda lines: joined(['Any idea?', ''] + ['> > ' + line for line in lines]),
    'markdown': lambda lines: joined(['It died:', '```text'] + lines + ['```']),
    'html': each(lambda line: line.replace('<', '&lt;').replace('>', '&gt;')),
    'indented': prefixed('\t  '),
    'double spaced': lambda lines: joined(lines, '\n\n'),
    'trailing blanks': each(lambda line: line + ' \t'),
    'wide blanks': each(lambda line: line.replace(' ', '  ')),
    'tabs for blanks': each(lambda line: line.replace(' ', '\t')),
    'no-break blanks': each(lambda line: line.replace(' ', '\xa0')),
    'typeset': each(lambda line: line.replace(' - ', ' \u2013 ').replace("'", '\u2019')),
    'single blanks': each(lambda line: re.sub(r'\s+', ' ', line)),
    'tabs as #011': each(lambda line: line.replace('\t', '#011')),
    'colour': each(lambda line: re.sub('(rror|ault|ost)', '\033[01;31m\033[K\\1\033[m', line)),
    'progress bar': prefixed('50%|##  | 4/8\r'),
}

KERNEL_LOG = {
    'dmesg -t': prefixed(''),
    'dmesg -T': prefixed('[Sun Jun 15 15:06:40 2025] '),
    'dmesg -T, French': prefixed('[dim. juin 15 15:06:40 2025] '),
    'dmesg -T, Japanese': prefixed('[日  6月 15 15:06:40 2025] '),
    'dmesg -T, Greek': prefixed('[Κυρ Ιουν 15 15:06:40 2025] '),
    'dmesg -H': lambda lines: joined(['[Jun15 15:06] eth0: up']
                                     + ['[  +0.000012] ' + line for line in lines]),
    'dmesg -x': prefixed('kern  :err   : [  812.000001] '),
    'dmesg -r': prefixed('<3>[  812.000001] '),
    'dmesg -d': prefixed('[  812.000001 <    0.000012>] '),
    'dmesg, iso': prefixed('2025-06-15T23:06:40,000001+08:00 '),
    'with the caller': prefixed('[  812.000001][ T1234] '),
    '/dev/kmsg': each(lambda line: '3,77,812000001,-;' + line.replace('\t', '\\x09')
                      + '\n SUBSYSTEM=pci'),
    'syslog': prefixed('Jun 15 15:06:40 dcu-01 kernel: [  812.000001] '),
    'rsyslog': prefixed('2025-06-15T23:06:40.000001+08:00 dcu-01 kernel: '),
    'journalctl, Chinese': prefixed('6月 15 15:06:40 dcu-01 kernel: '),
    'short-full': prefixed('Sun 2025-06-15 23:06:40 CST dcu-01 kernel: '),
    'short-monotonic': prefixed('[  812.000001] dcu-01 kernel: '),
    'short-unix': prefixed('1750000000.000001 dcu-01 kernel: '),
    'verbose': prefixed('    _TRANSPORT=kernel\n    MESSAGE='),
    'journal json': each(lambda line: json.dumps(journal_fields('kernel', line))),
    'json-pretty': each(lambda line: json.dumps(journal_fields('kernel', line), indent='\t',
                                                separators=(',', ' : '))),
    'export': export('kernel'),
    'grep -n': prefixed('/var/log/messages:812:Jun 15 15:06:40 dcu-01 kernel: '),
    'pdsh': prefixed('dcu-01: [  812.000001] '),
    'an unknown prefix': prefixed('host=dcu-01 level=3 '),
}

JOB_LOG = {
    'docker': each(docker),
    'cri': prefixed('2025-06-15T15:06:40.123456789Z stderr F '),
    'cri, in parts': each(cri_parts),
    'kubectl': prefixed('[pod/llm-0/vllm] 2025-06-15T23:06:40.123456789+08:00 '),
    'compose': prefixed('\033[36mvllm-1  |\033[0m '),
    'torchrun': prefixed('[default0]:'),
    'srun': prefixed(' 3: '),
    'stacked': prefixed('vllm-1 | 2025-06-15T15:06:40.1Z [1,0]<stderr>:'),
    'journalctl': prefixed('Jun 15 15:06:40 dcu-01 python3[4100]: '),
    'rsyslog': prefixed('2025-06-15T23:06:40.000001+08:00 dcu-01 vllm: '),
    'journal json, as bytes': each(lambda line: json.dumps(
        journal_fields('stdout', list(line.encode())), separators=(',', ':'))),
    'export': export('stdout'),
    'export, binary': binary_export,
}
