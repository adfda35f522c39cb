"""The stand-in server and the host under it, as a client and the daemon see them."""
import json
import re
import shlex

import pytest

from rig.shell import PATIENCE_S
from serving_support import MODEL, RESET_LIMIT, THROTTLE_LIMIT, ServingHost

pytestmark = pytest.mark.slow
QUICK = "[cards]\nsample_interval = 500ms\n"


def wget(url: str, body: dict | None = None) -> str:
    data = f"--post-data {shlex.quote(json.dumps(body))}" if body else ""
    return f"wget -qO- {data} {url}"


def completion(host, tokens: int, prompt: str = "Go on", **more) -> str:
    body = {"model": MODEL, "prompt": prompt, "max_tokens": tokens, "ignore_eos": True}
    return wget(f"{host.url}/v1/completions", body | more)


def events(text: str) -> list[dict]:
    *lines, last = text.strip().split("\n\n")
    assert last == "data: [DONE]"
    return [json.loads(line.removeprefix("data: ")) for line in lines]


def metric(host, name: str) -> float:
    return float(re.search(rf"^vllm:{name}\S+ (\S+)", host.vm.sh(wget(f"{host.url}/metrics")),
                           re.MULTILINE)[1])


def start_batch(host, count: int = 8):
    """The server is held until all have asked, because each client is slow to start."""
    vm, [server] = host.vm, host.server_pids
    vm.sh(f"kill -STOP {server}")
    clients = [vm.spawn(f"exec {completion(host, 4000)}") for _ in range(count)]
    vm.wait(lambda: len(re.findall(r":1F40 \S+ 01 0+:0*[1-9A-F]", vm.read("/proc/net/tcp")))
            == count, "the requests to be sent")
    vm.spawn(f"sleep 0.2; kill -CONT {server}")
    return clients


def wait_for(card, name: str, check):
    return card.vm.wait(lambda: name in (found := card.status()) and check(found[name]) and found,
                        f"{name} of {card}")


def test_it_answers_as_vllm_does(vm):
    host = ServingHost(vm)
    [model] = json.loads(vm.sh(wget(f"{host.url}/v1/models")))["data"]
    assert (model["id"], model["max_model_len"]) == (MODEL, 4096)
    answer = json.loads(vm.sh(completion(host, 300)))
    assert answer["usage"] == {"prompt_tokens": 2, "completion_tokens": 300, "total_tokens": 302}
    assert answer["choices"][0]["finish_reason"] == "length"
    answer = json.loads(vm.sh(completion(host, 300, ignore_eos=False)))
    assert answer["usage"]["completion_tokens"] == 180
    assert answer["choices"][0]["finish_reason"] == "stop"

    chat = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 3}
    answer = json.loads(vm.sh(wget(f"{host.url}/v1/chat/completions", chat)))
    role, *tokens, usage = events(vm.sh(wget(
        f"{host.url}/v1/chat/completions",
        {**chat, "stream": True, "stream_options": {"include_usage": True}})))
    assert role["choices"][0]["delta"] == {"role": "assistant", "content": ""}
    assert "".join(token["choices"][0]["delta"]["content"] for token in tokens) == \
        answer["choices"][0]["message"]["content"]
    assert (usage["choices"], usage["usage"]) == ([], answer["usage"])

    assert " 400 " in vm.run(completion(host, 4095)).stderr
    assert " 404 " in vm.run(completion(host, 1, model="other")).stderr
    assert " 404 " in vm.run(wget(f"{host.url}/generate", {"prompt": "Go"})).stderr
    assert metric(host, "generation_tokens_total") == 486


def test_it_answers_as_mindie_does(vm):
    host = ServingHost(vm, api="mindie", max_output=200)
    url = f"{host.url}/generate"
    answer = json.loads(vm.sh(wget(url, {"prompt": "Go", "max_tokens": 2})))
    assert answer == {"text": ["Go  the river"]}
    pieces = vm.sh(wget(url, {"prompt": "Go", "max_tokens": 900, "ignore_eos": True,
                              "stream": True}))
    assert len([json.loads(piece) for piece in pieces.split("\0")[:-1]]) == 200
    tgi = {"inputs": "Go", "parameters": {"max_new_tokens": 900, "details": True}}
    answer = json.loads(vm.sh(wget(url, tgi)))
    assert answer["details"]["generated_tokens"] == 180
    last = vm.sh(wget(f"{url}_stream", tgi)).strip().split("data: ")[-1]
    assert json.loads(last)["generated_text"] == answer["generated_text"]
    assert " 422 " in vm.run(wget(url, {"text": "Go"})).stderr
    assert " 424 " in vm.run(wget(url, {"prompt": "go " * 4096})).stderr
    assert "} 562" in vm.sh(wget("http://127.0.0.1:1027/metrics"))


@pytest.mark.parametrize("model, idle, most", [("ascend", 15, 72), ("hygon", 80, 350)])
def test_the_cards_follow_the_work(vm, model, idle, most):
    host = ServingHost(vm, model=model, cards=2, server_per_card=True)
    card, other = host.cards
    vm.start(QUICK)
    before = card.wait_reading("power", idle)
    held = wait_for(card, "memory_used", lambda used: used > 0.85 * card.memory)["memory_used"]
    [holder] = wait_for(card, "holders", bool)["holders"]
    assert holder["pid"] in host.server_pids and not host.working

    client = vm.spawn(f"exec {completion(host, 4000)}")
    card.wait_reading("power", (idle + most) / 2)
    assert host.working and other.status()["power"] == idle
    wait_for(card, "temperature", lambda degrees: degrees > before["temperature"] + 5)
    wait_for(card, "memory_used", lambda used: used > held)
    client.signal()
    vm.wait(lambda: not host.working, "the request to be dropped")
    assert metric(host, "generation_tokens_total") < 4000
    card.wait_reading("utilisation", 0)

    parent = vm.spawn(f"exec {host.load_command()}")
    other.wait_reading("power", most)
    parent.signal()
    parent.wait()
    assert host.working
    vm.stays(lambda: host.truth["cards"][0]["hottest"] < 75, 30, "a cool card")
    assert host.truth["cards"][0]["temperature"] > 62 and host.truth["fan_speed"] > 9000
    vm.sh("kill $(pidof burn)")
    vm.wait(lambda: not host.working, "the load to end")
    assert not vm.incidents()


@pytest.mark.parametrize("model", ["ascend", "hygon"])
def test_without_airflow_a_card_throttles_and_dies(vm, model):
    host = ServingHost(vm, "airflow", model=model)
    [card] = host.cards
    vm.start(QUICK)
    vm.sh(completion(host, 32))
    assert host.truth["cards"][0]["hottest"] < 50
    vm.spawn(f"exec {host.load_command()}")
    status = wait_for(card, "frequency", lambda mhz: mhz < 1080)
    assert THROTTLE_LIMIT - 8 <= status["temperature"] < RESET_LIMIT
    assert host.truth["fan_speed"] == 4500
    vm.wait(lambda: card.status()["state"] in ("failed", "lost"), "the card to die")
    assert host.truth["cards"][0]["hottest"] >= RESET_LIMIT


def test_a_weak_supply_fails_only_at_an_edge(vm):
    host = ServingHost(vm, "supply")
    vm.sh(completion(host, 800))
    vm.spawn(f"exec {host.load_command(ramp=5)}")
    vm.wait(lambda: host.truth["cards"][0]["power"] == 72, "full power")
    vm.sh("kill $(pidof burn)")
    vm.wait(lambda: host.truth["cards"][0]["power"] == 15, "idle power")
    start_batch(host)
    host.wait_reset(PATIENCE_S)
    vm.sh(completion(host, 32))


@pytest.mark.parametrize("model, kind", [("ascend", "NPU"), ("hygon", "HIP")])
def test_a_long_sequence_fills_the_card(vm, model, kind):
    host = ServingHost(vm, "memory", model=model)
    [card] = host.cards
    vm.start(QUICK)
    vm.sh(completion(host, 1, "go " * 1800))
    wait_for(card, "memory_used", lambda used: used > 0.97 * card.memory)
    assert " 500 " in vm.run(completion(host, 3200)).stderr
    assert f"{kind} out of memory. Tried to allocate" in host.output
    vm.wait(lambda: not host.server_pids, "the server to end")
    wait_for(card, "memory_used", lambda used: used < 0.1 * card.memory)


def test_a_bad_link_errs_in_step_with_traffic(vm):
    host = ServingHost(vm, "link", cards=2)
    good, bad = host.cards
    vm.start(QUICK)
    bad.wait_reading("link_errors", 0)
    vm.sh(completion(host, 1, "go " * 3000))
    bad.wait_reading("link_errors", 6)
    vm.stays(lambda: "BadTLP 6\n" in vm.read(f"{bad.path}/aer_dev_correctable"), 2, "the count")
    assert "BadTLP 0\n" in vm.read(f"{good.path}/aer_dev_correctable")
    assert good.status()["link_errors"] == 0


def test_the_server_dies_at_one_length_and_is_restarted(vm):
    host = ServingHost(vm, "length", tokens=512, restart=True)
    first = host.server_pids
    vm.sh(completion(host, 510))
    vm.sh(completion(host, 8, "go " * 600))
    *tokens, error = events(vm.sh(completion(host, 3200, stream=True)))
    assert len(tokens) == 510 and error["error"]["code"] == 500
    assert "memory" not in host.output
    vm.wait(lambda: host.server_pids not in ([], first), "another server")
    host.wait_serving()
    vm.sh(completion(host, 32))


def test_the_server_hangs_at_one_length_and_says_that_it_is_healthy(vm):
    host = ServingHost(vm, "length", tokens=512, hang=True)
    clients = [vm.spawn(f"exec {completion(host, 3200)}")]
    vm.wait(lambda: metric(host, "generation_tokens_total") == 510, "the hang")
    clients.append(vm.spawn(f"exec {completion(host, 1)}"))
    vm.wait(lambda: metric(host, "num_requests_waiting") == 1, "the next request to wait")
    vm.wait(lambda: host.truth["cards"][0]["power"] == 15, "an idle card")
    vm.sh(wget(f"{host.url}/health"))
    assert all(client.alive for client in clients)
    assert metric(host, "generation_tokens_total") == 510


def test_work_elsewhere_leaves_the_card_idle(vm):
    host = ServingHost(vm, "elsewhere")
    [card] = host.cards
    vm.start(QUICK)
    card.wait_reading("power", 15)
    start_batch(host)
    vm.wait(lambda: metric(host, "generation_tokens_total") > 8000, "the work")
    assert {"power": 15, "utilisation": 0, "holders": []}.items() <= card.status().items()


@pytest.mark.only("amd64")
def test_the_bmc_follows_the_load_and_logs_the_supply(sensors, vm):
    def reading(name: str) -> int:
        return int(vm.sh(f"ipmitool sensor reading '{name}'").split("|")[1])

    host = ServingHost(vm, "supply", sensors=sensors, bmc_logs=True)
    vm.wait(lambda: (reading("FAN1 Speed"), reading("Power")) == (4500, 220), "an idle host")
    vm.spawn(f"exec {host.load_command(ramp=5)}")
    vm.wait(lambda: reading("FAN1 Speed") > 8000 and reading("Power") >= 280, "a busy host")
    vm.sh("kill $(pidof burn)")
    vm.wait(lambda: host.truth["cards"][0]["power"] == 15, "idle power")
    assert "Power Supply" not in vm.sh("ipmitool sel list")
    vm.spawn(f"sleep 0.2; exec {host.load_command()}")
    host.wait_reset(PATIENCE_S)
    assert re.search("Power Supply.*Failure detected", vm.sh("ipmitool sel list"))
