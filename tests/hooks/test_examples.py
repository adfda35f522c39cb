"""The example hook webhook, against a chat service on the loopback."""
import base64
import hmac
import http.server
import json
import re
import subprocess
import sys
import threading
import urllib.parse
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / 'packaging/hooks'
ALERT = {
    'id': 7, 'time': '2025-03-01T08:15:42.120Z', 'priority': 'critical', 'drill': False,
    'summary': 'Lost. Held by <!channel> & "推理" (pid 9).', 'device': '0000:01:00.0', 'slot': '4',
    'serial': 'S123', 'host': {'name': 'gpu-7'},
    'delivery': {'attempt': 9, 'waited': 600, 'state_now': 'ok', 'since_last_run': 60,
                 'left_out': 12},
}
ACCEPTED = {'feishu': '{"code":0,"msg":"success"}', 'dingtalk': '{"errcode":0}', 'slack': 'ok',
            'wecom': '{"errcode":0,"errmsg":"ok"}'}


def edited(name, folder, **settings):
    """A copy with its settings filled in, as an operator makes one."""
    text = (EXAMPLES / name).read_text()
    for key, value in settings.items():
        text, count = re.subn(rf'^({key} ?= ?).*', rf'\1"{value}"', text, flags=re.M)
        assert count == 1
    (folder / name).write_text(text)
    return folder / name


@pytest.fixture
def chat():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers['Content-Length'])))
            server.posts.append((self.path, body))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.answer.encode())

    with http.server.HTTPServer(('127.0.0.1', 0), Handler) as server:
        server.posts, server.status = [], 200
        server.url = f'http://127.0.0.1:{server.server_port}/send?access_token=TOKEN'
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def webhook(folder, alert=ALERT, **settings):
    return subprocess.run([sys.executable, edited('webhook', folder, **settings)], env={},
                          input=json.dumps(alert, ensure_ascii=False), encoding='utf-8',
                          capture_output=True, timeout=120)


def signed(key, text):
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), 'sha256')).decode()


@pytest.mark.parametrize('service', ACCEPTED)
def test_each_service_gets_its_own_form(chat, tmp_path, service):
    chat.answer = ACCEPTED[service]
    assert webhook(tmp_path, SERVICE=service, URL=chat.url, SECRET='SEC1').returncode == 0
    [(path, body)] = chat.posts
    query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(path).query))
    assert query['access_token'] == 'TOKEN'
    if service == 'feishu':
        text = body['content']['text']
        assert body['msg_type'] == 'text' and len(body['timestamp']) == 10
        assert body['sign'] == signed(f'{body["timestamp"]}\nSEC1', '')
    elif service == 'dingtalk':
        text = body['text']['content']
        assert body['msgtype'] == 'text' and len(query['timestamp']) == 13
        assert query['sign'] == signed('SEC1', f'{query["timestamp"]}\nSEC1')
    elif service == 'wecom':
        text = body['text']['content']
        assert body['msgtype'] == 'text' and query.keys() == {'access_token'}
    else:
        text = body['text']
        assert '&amp;' in text
    assert text.startswith('[accelward] critical on gpu-7\n') and '<' not in text
    for words in ('"推理"', 'slot 4, serial S123', 'wait 10 min. The card is now ok.',
                  '12 more alerts'):
        assert words in text


def test_wecom_gets_whole_characters_within_its_size(chat, tmp_path):
    chat.answer = ACCEPTED['wecom']
    webhook(tmp_path, {**ALERT, 'summary': '推' * 760}, SERVICE='wecom', URL=chat.url)
    text = chat.posts[0][1]['text']['content']
    assert 2040 < len(text.encode()) <= 2048 and text.endswith('推')


def test_a_drill_is_marked(chat, tmp_path):
    chat.answer = 'ok'
    webhook(tmp_path, {**ALERT, 'drill': True}, SERVICE='slack', URL=chat.url)
    assert chat.posts[0][1]['text'].startswith('[accelward] DRILL on gpu-7')


@pytest.mark.parametrize('update, how, more, level', [
    ('closed', 'back_in_service', {}, 'closed'), ('closed', 'acknowledged', {}, 'acknowledged'),
    ('closed', 'all_clear', {}, 'over'), ('card_back', 'acknowledged', {}, 'update'),
    ('closed', 'back_in_service', {'told_in': 8}, None), ('closed', 'expired', {}, None)])
def test_an_update_is_posted_as_one_unless_it_is_no_news(chat, tmp_path, update, how, more, level):
    chat.answer = 'ok'
    alert = {**ALERT, 'update': update, 'closed': {'how': how}, 'over': True, **more}
    assert webhook(tmp_path, alert, SERVICE='slack', URL=chat.url).returncode == 0
    assert [body['text'].split()[1] for _, body in chat.posts] == ([level] if level else [])


@pytest.mark.parametrize('changes, level', [
    ({}, '严重'), ({'priority': 'warning'}, '警告'), ({'over': True}, '告警解除'),
    ({'drill': True}, '演练')])
def test_an_alert_in_chinese_gets_no_english_word_from_the_hook(chat, tmp_path, changes, level):
    chat.answer = 'ok'
    alert = {**ALERT, 'language': 'zh_CN', 'summary': '掉卡 {0} @所有人。', **changes}
    assert webhook(tmp_path, alert, SERVICE='slack', URL=chat.url).returncode == 0
    assert chat.posts[0][1]['text'].splitlines() == [
        f'[accelward] {level}：gpu-7', '掉卡 {0} ＠所有人。',
        '故障事件 7，时间 2025-03-01T08:15:42.120Z，卡 0000:01:00.0，槽位 4，序列号 S123',
        '本条告警延迟了 10 分钟。该卡当前状态：正常。',
        '另有 12 条告警因积压过多而未发送，请在主机上查看：accelwardctl incidents']


@pytest.mark.parametrize('service, status, answer, words', [
    ('feishu', 200, '{"code":19021,"msg":"sign match fail"}', 'sign match fail'),
    ('dingtalk', 200, '{"errcode":310000}', '310000'),
    ('dingtalk', 200, '<html>Log in</html>', 'Log in'),
    ('slack', 429, '', 'status 429'),
    ('dingtalk', 200, '{"errcode":130101}', 'retry after 600 s'),
    ('wecom', 200, '{"errcode":45009}', 'retry after 60 s'),
    ('teams', 200, '', 'set SERVICE'),
])
def test_a_refusal_fails_and_shows_no_token(chat, tmp_path, service, status, answer, words):
    chat.status, chat.answer = status, answer
    done = webhook(tmp_path, SERVICE=service, URL=chat.url)
    assert done.returncode == 1 and words in done.stderr and 'TOKEN' not in done.stderr


def test_a_proxy_is_used_and_a_bad_address_is_not_shown(chat, tmp_path):
    chat.answer = 'ok'
    proxy = f'http://127.0.0.1:{chat.server_port}'
    assert webhook(tmp_path, SERVICE='slack', URL=chat.url, PROXY=proxy).returncode == 0
    assert chat.posts[0][0] == chat.url
    done = webhook(tmp_path, SERVICE='slack', URL=chat.url + ' x')
    assert 'not a valid address' in done.stderr and 'TOKEN' not in done.stderr
