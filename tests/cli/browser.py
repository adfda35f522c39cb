"""Opens pages in headless Chromium, through its DevTools protocol.

    def test_it(browser, ...):
        page = browser.check(path, 'zh-CN', shows=[HOSTILE])
        page.screenshot('soak-zh')

`check` makes the assertions that hold for every page of ours. Screenshots are saved only if
ACCELWARD_SCREENSHOTS names a folder.
"""
import base64
import contextlib
import json
import os
import pathlib
import re
import select
import shutil
import signal
import subprocess
import tempfile

import pytest

from fixture_host import PATIENCE, assert_worded

# It tries to get out of an element, an attribute, a comment and a style sheet.
HOSTILE = '"\'></title></style>--><script>ran=1</script><img src=x onerror=ran=1>&lt;'
DESKTOP, PHONE = 1000, 360
FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
         '--disable-background-networking', '--disable-component-update', '--hide-scrollbars',
         '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--remote-debugging-pipe',
         '--log-level=3']
ELEMENTS = set('html head meta title style body header main footer section h1 h2 p span b i ul ol '
               'li pre div table thead tbody tr th td figure figcaption svg g line rect path text'
               .split())
ATTRIBUTES = set('lang charset http-equiv name content class role aria-label data-title x y x1 x2 '
                 'y1 y2 dy d width height viewBox preserveAspectRatio text-anchor'.split())
# Each chart as it is drawn, with places in pixels.
CHARTS = '''[...document.querySelectorAll('figure')].map(figure => {
    const all = selector => [...figure.querySelectorAll(selector)];
    const box = each => each.getBoundingClientRect();
    const lines = all('.series path:not(.dots)').reverse();
    return {
        title: figure.querySelector('b').textContent,
        legend: all('.key').map(key => key.textContent),
        times: Object.fromEntries(all('.times text').filter(text => box(text).width)
            .map(text => [text.textContent, (box(text).left + box(text).right) / 2])),
        values: Object.fromEntries(all('.values line')
            .map(line => [line.nextSibling.textContent, box(line).top])),
        limits: all('line.limit').map(line => box(line).top),
        marks: all('.mark line').map(line => box(line).left),
        spans: all('.span text').map(text => text.textContent),
        lines: lines.map(line => ({pieces: line.getAttribute('d').split('M').length - 1,
            left: box(line).left, right: box(line).right,
            top: box(line).top, bottom: box(line).bottom})),
    };
})'''


class Page:
    """What the browser shows, until it opens another."""

    def __init__(self, browser):
        self.browser = browser

    def evaluate(self, script):
        answer = self.browser.call('Runtime.evaluate', expression=script, returnByValue=True)
        assert 'exceptionDetails' not in answer, answer
        return answer['result'].get('value')

    def texts(self, selector):
        return self.evaluate(f'[...document.querySelectorAll({json.dumps(selector)})]'
                             '.map(each => each.textContent)')

    @property
    def text(self):
        return self.evaluate('document.body.innerText')

    @property
    def charts(self):
        return {chart['title']: chart for chart in self.evaluate(CHARTS)}

    @property
    def requests(self):
        """The addresses that it has asked for, besides its own."""
        self.evaluate('0')
        return [event['params']['request']['url'] for event in self.browser.events
                if event['method'] == 'Network.requestWillBeSent'][1:]

    def resize(self, width):
        self.browser.call('Emulation.setDeviceMetricsOverride', width=width, height=800,
                          deviceScaleFactor=1, mobile=False)

    def screenshot(self, name):
        """NAME.png, NAME-phone.png and, as it prints, NAME.pdf."""
        def save(file, answer):
            (folder / file).write_bytes(base64.b64decode(answer['data']))

        if not os.environ.get('ACCELWARD_SCREENSHOTS'):
            return
        folder = pathlib.Path(os.environ['ACCELWARD_SCREENSHOTS'])
        folder.mkdir(parents=True, exist_ok=True)
        for width, file in ((PHONE, f'{name}-phone.png'), (DESKTOP, f'{name}.png')):
            self.resize(width)
            save(file, self.browser.call('Page.captureScreenshot', captureBeyondViewport=True))
        save(f'{name}.pdf', self.browser.call('Page.printToPDF', paperWidth=8.27, paperHeight=11.7))


class Browser:
    def __init__(self, profile):
        program = shutil.which('chromium')
        assert program, 'chromium is missing: run "scripts/need check"'
        sandbox = ['--no-sandbox'] if os.geteuid() == 0 else []
        # It takes commands on descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ['sh', '-c', 'exec "$@" 3<&0 4>&1 </dev/null >&2', 'sh', program, *FLAGS, *sandbox,
             f'--user-data-dir={profile}', 'about:blank'],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True,
            env={'PATH': os.environ['PATH'], 'HOME': profile, 'TMPDIR': profile,
                 'DBUS_SYSTEM_BUS_ADDRESS': 'disabled:', 'DBUS_SESSION_BUS_ADDRESS': 'disabled:'})
        self.unread, self.events, self.calls, self.session = b'', [], 0, {}

    def attach(self):
        target = self.call('Target.createTarget', url='about:blank')
        self.session = self.call('Target.attachToTarget', flatten=True, **target)
        self.call('Page.enable')
        self.call('Network.enable')

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def receive(self):
        while b'\0' not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], 'chromium is silent'
            more = self.process.stdout.read(1 << 20)
            assert more, 'chromium has ended'
            self.unread += more
        text, self.unread = self.unread.split(b'\0', 1)
        message = json.loads(text)
        if 'method' in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.calls += 1
        command = {'id': self.calls, 'method': method, 'params': parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b'\0')
        while (message := self.receive()).get('id') != self.calls:
            pass
        assert 'error' not in message, message
        return message['result']

    def open(self, path, policy=True):
        """Without its policy, a page shows what it would do in a viewer that knows none."""
        page = Page(self)
        page.resize(DESKTOP)
        self.call('Page.setBypassCSP', enabled=not policy)
        self.events.clear()
        assert 'errorText' not in self.call('Page.navigate', url=pathlib.Path(path).as_uri())
        while not any(event['method'] == 'Page.loadEventFired' for event in self.events):
            self.receive()
        return page

    def check(self, path, language='en', shows=()):
        """It loads nothing, runs nothing, fits a phone, and shows these texts as they are."""
        source = pathlib.Path(path).read_text(encoding='utf-8')
        assert_worded(source)
        page = self.open(path, policy=False)
        elements = page.evaluate('[...document.querySelectorAll("*")]'
                                 '.map(each => [each.localName, each.getAttributeNames()])')
        assert page.requests == []
        assert page.evaluate('typeof ran') == 'undefined'
        assert {name for name, _ in elements} <= ELEMENTS
        assert {name for _, names in elements for name in names} <= ATTRIBUTES
        assert not re.search(r'url\(|@import', ''.join(page.texts('style')))
        assert "default-src 'none'" in page.evaluate(
            'document.head.querySelector("[http-equiv=Content-Security-Policy]").content')
        assert page.evaluate('[document.documentElement.lang, document.characterSet]') == [
            language, 'UTF-8']
        assert page.evaluate('document.querySelector("main > *").matches(".verdict")')
        text = page.text
        assert [each for each in shows if each not in text] == [], text
        page.resize(PHONE)
        assert page.evaluate('document.documentElement.scrollWidth') <= PHONE
        page.resize(DESKTOP)
        assert page.requests == []
        return page


@pytest.fixture(scope='module')
def browser():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        with contextlib.closing(Browser(profile)) as started:
            started.attach()
            yield started
