"""Node load, from a real Prometheus, and from mocks of the other two sources."""

import base64
import json
import re
import shutil
import signal
import subprocess
import time
from http.server import BaseHTTPRequestHandler

import pytest
import yaml

import objects
from control_plane import HOST
from proxy import Server
from waiting import wait_until

# Node: the percentages of cpu and memory in use. "hot-1" is no node, but "hot.1" would match it.
LOADS = {"hot.1": (90, 10), "hot-1": (1, 1), "full": (10, 95), "warm": (50, 50), "cool": (10, 20)}


def usage_conf(**metrics):
    return objects.conf(plugins=("gang", "predicates", "usage")) + (
        f"metrics: {json.dumps({'interval': '200ms', **metrics})}\n" if metrics else "")


def samples(tephra, scheduler):
    """Node: (cpu, memory), as the journal has them."""
    def percent(text):
        return float(text[:-1]) / 1000 if text.endswith("m") else float(text)

    state = tephra("state", "--journal", scheduler.journal, status=None)
    items = (yaml.safe_load(state.stdout) or {}).get("items") or []
    return {item["metadata"]["name"]: (percent(item["status"].get("cpuPercent", "0")),
                                       percent(item["status"].get("memoryPercent", "0")))
            for item in items if item["kind"] == "NodeUsage"}


def open_metrics():
    """Twenty minutes of what node_exporter would say, on either side of now."""
    now = int(time.time())
    series = {
        'node_cpu_seconds_total{cpu="0",mode="idle",': lambda cpu, _, age: age * (100 - cpu) / 100,
        "node_memory_MemAvailable_bytes{": lambda _, memory, age: (100 - memory) * 1000,
        "node_memory_MemTotal_bytes{": lambda *_: 100 * 1000,
    }
    return "".join(f'{name}instance="{node}"}} {value(*load, age)} {now - 1200 + age}\n'
                   for name, value in series.items() for node, load in LOADS.items()
                   for age in range(0, 2400, 30)) + "# EOF\n"


@pytest.fixture
def prometheus(tmp_path):
    """A server with that history. It gives its process and its host and port."""
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("prometheus or promtool not on PATH: tools/setup installs them")
    (tmp_path / "history").write_text(open_metrics())
    (tmp_path / "prometheus.yml").write_text("{}\n")
    subprocess.run(["promtool", "tsdb", "create-blocks-from", "openmetrics", "history", "data"],
                   cwd=tmp_path, check=True, capture_output=True)
    log_path = tmp_path / "prometheus.log"
    with open(log_path, "wb") as log:
        process = subprocess.Popen(
            ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
             f"--web.listen-address={HOST}:0"], cwd=tmp_path, stdout=log, stderr=log)
    try:
        wait_until(lambda: "Server is ready" in log_path.read_text() or process.poll() is not None)
        yield process, wait_until(
            lambda: re.search(r'"Listening on" address=(\S+)', log_path.read_text()), seconds=20)[1]
    finally:
        process.kill()
        process.wait()


def test_load_from_prometheus_steers_pods_and_replays_without_it(
        cluster, start, prometheus, tephra, tmp_path):
    process, address = prometheus
    conf = tmp_path / "scheduler.conf"
    conf.write_text(usage_conf())
    cluster.create([objects.node(name) for name in ("hot.1", "full", "warm", "cool", "absent")])
    scheduler = start(conf=conf).wait_ready()

    conf.write_text(usage_conf(type="prometheus", address=f"http://ada:s3cret@{address}/"))
    scheduler.signal(signal.SIGHUP)
    measured = {name: load for name, load in LOADS.items() if name != "hot-1"}
    wait_until(lambda: samples(tephra, scheduler) == measured, "a sample for each node")
    cluster.create(objects.gang("first", cpu=4))
    assert cluster.wait_bound("first-0") == ["cool"]

    process.kill()
    scheduler.wait_log("cannot read the load of nodes")
    cluster.delete("Node", "full")
    del measured["full"]
    wait_until(lambda: samples(tephra, scheduler) == measured, "only that sample to go")
    cluster.create(objects.gang("second", size=2, cpu=4))
    assert set(cluster.wait_bound("second-0", "second-1")) == {"warm", "absent"}

    conf.write_text(usage_conf())
    scheduler.signal(signal.SIGHUP)
    wait_until(lambda: not samples(tephra, scheduler), "the samples to go with their source")
    scheduler.stop()
    assert "s3cret" not in scheduler.log()
    tephra("replay", "--journal", scheduler.journal)


@pytest.mark.parametrize("version", ["v1beta2", "v1beta1"])
def test_load_comes_from_the_custom_metrics_api(cluster, start, proxy, tephra, version):
    def serve(metric, values):
        items = [{"describedObject": {"kind": "Node", "name": name}, "value": value}
                 for name, value in values.items()]
        return proxy.fail(rf"GET /apis/custom\.metrics\.k8s\.io/{version}/nodes/%2A/{metric}$",
                          times=float("inf"), status=200,
                          body=json.dumps({"kind": "MetricValueList", "items": items}))

    serve("node_cpu_usage_avg", {"a": "900m", "b": "255m", "gone": "1"})
    memory = serve("node_memory_usage_avg", {"a": "100m", "b": "0.5"})
    proxy.fail("custom.metrics", times=float("inf"), status=404)
    cluster.create([objects.node(name) for name in "abc"])
    scheduler = start(conf=usage_conf(type="prometheus_adaptor"), server=proxy.fields).wait_ready()
    measured = {"a": (90, 10), "b": (25.5, 50)}
    wait_until(lambda: samples(tephra, scheduler) == measured, "the samples")

    memory.status = 503
    scheduler.wait_log("cannot read the load of nodes: custom metric node_memory_usage_avg")
    cluster.create(objects.gang("job"))
    assert cluster.wait_bound("job-0") == ["b"]
    assert samples(tephra, scheduler) == measured
    memory.status = 200
    scheduler.wait_log("can be read again")


class Elasticsearch(BaseHTTPRequestHandler):
    """Knows the load of a and b, has no documents for c, and fails for any other node."""

    def log_message(self, *words):
        pass

    def do_POST(self):
        search = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], list(search["aggs"])))
        node = search["query"]["bool"]["must"][1]["term"]["host.name"]
        load = {"a": (0.9, 0.1), "b": (0.25, None), "c": (None, None)}.get(node)
        self.send_response(200 if load else 500)
        self.end_headers()
        self.wfile.write(json.dumps(
            {"aggregations": {"cpu": {"value": load[0]}, "mem": {"value": load[1]}}} if load
            else {"error": {"reason": "all shards failed"}}).encode())


def test_load_comes_from_elasticsearch_and_a_failed_search_spoils_no_other(cluster, start, tephra):
    server = Server(Elasticsearch, None)
    try:
        cluster.create([objects.node(name) for name in ("a", "a-broken", "b", "c")])
        scheduler = start(conf=usage_conf(**{
            "type": "elasticsearch", "address": f"http://{HOST}:{server.server_port}",
            "elasticsearch.hostnameFieldName": "host.name",
            "elasticsearch.username": "ada", "elasticsearch.password": "s3cret"}),
            env={"http_proxy": f"http://{HOST}:{server.server_port}", "no_proxy": ""})  # Not taken.
        scheduler.wait_log("cannot read the load of nodes: status 500: all shards failed")
        wait_until(lambda: samples(tephra, scheduler) == {"a": (90, 10), "b": (25, 0)})
        scheduler.stop()
    finally:
        server.close()
    assert server.seen[0] == ("/metricbeat-%2A/_search",
                              f"Basic {base64.b64encode(b'ada:s3cret').decode()}", ["cpu", "mem"])
    assert "s3cret" not in tephra("export", "--events", "--journal", scheduler.journal).stdout
