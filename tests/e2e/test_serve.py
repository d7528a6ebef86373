"""tephra serve behind a real API server's aggregation, asked through kubectl."""

import base64
import http.client
import json
import os
import random
import re
import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

import objects
import two_tenants
from control_plane import free_ports, make_certificate
from scheduler import Scheduler
from waiting import wait_until

API = "/apis/visibility.tephra/v1"
SERVICE = "tephra-api.volcano-system.svc"
ELECTION = ["--leader-elect", "--leader-elect-lease-duration=10m",
            "--leader-elect-renew-deadline=9m59s", "--leader-elect-retry-period=200ms"]


def serving_certificate(folder, name, authority, host=SERVICE):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-days", "2", "-subj", "/CN=tephra", "-addext", f"subjectAltName=DNS:{host}",
         "-addext", "basicConstraints=CA:FALSE", "-CA", f"{authority}.crt",
         "-CAkey", f"{authority}.key", "-out", f"{name}.crt", "-keyout", f"{name}.key"],
        cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.crt", folder / f"{name}.key"


class Installation:
    """tools/deploy/serve.yaml, with processes of the test in place of its container."""

    def __init__(self, cluster, kubeconfig, tephra, root):
        self.cluster, self.kubeconfig, self.tephra = cluster, kubeconfig, tephra
        self.folder, self.servers = tephra.folder, []
        self.authority, _ = make_certificate(self.folder, "ca", "/CN=authority")
        self.pair = serving_certificate(self.folder, "tls", "ca")
        self.items = list(yaml.safe_load_all((root / "tools/deploy/serve.yaml").read_text()))
        self.user = cluster.plane.new_user("nobodies")
        (self.folder / "bin").mkdir()
        (self.folder / "bin" / "kubectl-tephra").symlink_to(tephra.program)
        rights = [{**item, "subjects": [{"kind": "User", "name": self.user}]}
                  if "subjects" in item else item
                  for item in self.items if "Role" in item["kind"]]
        local = {"type": "ExternalName", "externalName": "localhost"}
        self.apply(*rights, objects.make("Service", "tephra-api", {"namespace": "volcano-system"},
                                         spec=local))

    def environment(self, user):
        return {**os.environ, "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}",
                "KUBECONFIG": self.kubeconfig(user), "HOME": self.folder}

    def kubectl(self, user, *words, status=0, **options):
        done = subprocess.run(["kubectl", *map(str, words)], env=self.environment(user),
                              capture_output=True, text=True, timeout=120, **options)
        assert status in (None, done.returncode), done.stderr
        return done

    def apply(self, *items):
        self.kubectl("admin", "apply", "--server-side", "-f", "-",
                     input=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))

    def tenant(self, namespace):
        """A new user who may ask about that namespace."""
        user = self.cluster.plane.new_user("nobodies")
        self.apply(objects.make("Namespace", namespace), {
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding",
            "metadata": {"name": user, "namespace": namespace},
            "subjects": [{"kind": "User", "name": user}],
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole",
                        "name": "tephra-ask"}})
        return user

    def serve(self, journal, *flags, port=0):
        """Start it with the manifest's arguments, but for its files and replicas."""
        [container] = self.items[0]["spec"]["template"]["spec"]["containers"]
        words = [word.replace("/etc/tephra-api", str(self.folder))
                 for word in container["args"] if not word.startswith("--replica")]
        # LeakSanitizer can hang at exit while the threads of connections are still ending.
        server = Scheduler([self.tephra.program, *words, "--journal", journal, "--kubeconfig",
                            self.kubeconfig(self.user), f"--listen-address=127.0.0.1:{port}",
                            *flags], self.user, journal, self.folder / f"serve-{len(self.servers)}",
                           env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.servers.append(server)
        server.port = int(server.wait_log(r"on port (\d+)")[0])
        return server

    def route_to(self, server):
        """Return once the API server passes questions to that one."""
        [service] = [item for item in self.items if item["kind"] == "APIService"]
        service["spec"]["service"]["port"] = server.port
        service["spec"]["caBundle"] = base64.b64encode(self.authority.read_bytes()).decode()
        self.apply(service)
        asked = server.log().count("admin asked")

        def arrives():
            self.cluster.plane.request("GET", f"{API}/answers/queues?probe")
            return server.log().count("admin asked") > asked
        wait_until(arrives, "the API server to reach serve")

    def ask(self, user, *words, **options):
        return self.kubectl(user, "tephra", *words, **options)

    def ui_report(self, user, *words):
        """What the page of `kubectl tephra ui` would be given."""
        with subprocess.Popen(["kubectl", "tephra", "ui", *words], env=self.environment(user),
                              stdout=subprocess.PIPE, text=True) as ui:
            try:
                port, path = re.search(r":(\d+)(/\w+/)", ui.stdout.readline()).groups()
                connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=120)
                connection.request("GET", f"{path}report?last=1h")
                return connection.getresponse().read().decode()
            finally:
                ui.terminate()

    def get(self, user, path):
        """The status and the text of one request through the API server."""
        connection = self.cluster.plane.connect()
        connection.request("GET", API + path,
                           headers={"Authorization": f"Bearer {self.cluster.plane.token(user)}"})
        reply = connection.getresponse()
        result = reply.status, reply.read().decode()
        connection.close()
        return result

    def get_directly(self, *words, **who):
        return self.reply_directly(*words, **who)[0]

    def reply_directly(self, server, path, pair=None, user="admin", group="system:masters"):
        tls = ssl.create_default_context(cafile=self.authority)
        tls.check_hostname = False
        if pair:
            tls.load_cert_chain(*pair)
        connection = http.client.HTTPSConnection("127.0.0.1", server.port, context=tls, timeout=60)
        connection.request("GET", path, headers={"X-Remote-User": user, "X-Remote-Group": group})
        reply = connection.getresponse()
        result = reply.status, reply.read().decode()
        connection.close()
        return result

    def remove(self):
        services = "/apis/apiregistration.k8s.io/v1/apiservices"
        self.cluster.call("DELETE", f"{services}/v1.visibility.tephra", tolerate=[404])
        for server in self.servers:
            print(server.log())
            if server.process.returncode is None:
                server.stop()
            assert "Sanitizer" not in server.log()


@pytest.fixture
def api(cluster, kubeconfig, tephra, root):
    installation = Installation(cluster, kubeconfig, tephra, root)
    yield installation
    installation.remove()


@pytest.fixture
def loop(root):
    return root / "tests/cli/eviction-loop/journal"


def within(namespace, items):
    return [{**item, "metadata": {**item["metadata"], "namespace": namespace}} for item in items]


def test_a_tenant_gets_their_own_answer_from_either_replica_and_no_foreign_name(
        cluster, start, api):
    tenant = api.tenant("mine")
    conf = objects.conf("enqueue, allocate, preempt",
                        ["priority", "{name: gang, enablePreemptable: false}", "predicates"])
    cluster.create(objects.make("Namespace", "secretlab"), objects.node("n", cpu=2),
                   objects.priority_class("high", 1000))
    first = start(*ELECTION, conf=conf, journal="first")
    first.wait_log("won the Lease")
    second = start(*ELECTION, conf=conf, journal="second").wait_ready()
    ports = free_ports(2)
    replicas = [f"--replica=127.0.0.1:{port}" for port in ports]
    servers = [api.serve(scheduler.journal, *replicas, port=port)
               for scheduler, port in zip((first, second), ports)]

    def story():
        done = api.ask(tenant, "explain", "job/train", "-n", "mine", "-o", "json", status=None)
        return json.loads(done.stdout or "{}")

    try:
        cluster.create(*within("mine", objects.gang("train", cpu=2)))
        cluster.wait_bound("train-0")
        cluster.patch("Pod", "train-0", {"status": {"phase": "Running"}}, "/status", "mine")
        cluster.create(*within("secretlab", objects.gang("moonshot", cpu=2, priority="high")))
        wait_until(lambda: "deletionTimestamp" in cluster.get("Pod", "train-0", "mine")["metadata"])
        cluster.delete("Pod", "train-0", "mine")
        cluster.wait_bound("moonshot-0")
        first.stop()  # Only its journal has the eviction, and only the other's what follows.
        second.wait_log("won the Lease")
        cluster.create(within("mine", [objects.pod("train-1", "train", 2)]))

        api.route_to(servers[1])
        wait_until(lambda: story().get("wait", {}).get("reason") == "cluster-full", "the new wait")
        found = story()
        assert (found["eviction"]["reason"], found["eviction"]["pod"]) == ("preempted", "train-0")
        assert found["eviction"]["for_queue"] == "default"
        for words in (["explain", "job/train"], ["explain", "pod/train-0"], ["jobs"],
                      ["incidents"], ["usage", "--by", "podgroup"], ["report", "--out", "-"]):
            text = api.ask(tenant, "-n", "mine", *words).stdout
            assert "train" in text or words == ["incidents"]
            assert not re.search("secretlab|moonshot", text), text
        shown = api.ui_report(tenant, "-n", "mine")
        assert "mine/train" in shown and not re.search("secretlab|moonshot", shown)
        assert "secretlab/moonshot" in api.ask("admin", "explain", "job/mine/train").stdout
        for words in (["explain", "job/secretlab/moonshot"], ["jobs", "-A"], ["queues"],
                      ["explain", "queue/default", "-n", "mine"]):
            refusal = api.ask(tenant, *words, status=2)
            assert re.search("forbidden|needs a cluster role", refusal.stderr)
            assert refusal.stdout == ""

        moment = ["explain", "job/mine/train", "--at", found["as_of"], "-o", "json"]
        answers = []
        for server in servers:
            api.route_to(server)
            answers.append({**json.loads(api.ask(tenant, *moment).stdout), "as_of": None})
        assert answers[0] == answers[1] and "eviction" in answers[0]

        servers[0].stop()
        partial = api.ask(tenant, *moment)
        assert "out of reach" in partial.stderr
        assert json.loads(partial.stdout)["unreachable_journals"] == 1
    finally:
        for namespace in ("mine", "secretlab"):
            for kind in ("Pod", "PodGroup"):
                cluster.delete(kind, namespace=namespace)


def test_no_answer_about_a_loop_names_the_other_side(api, loop):
    api.route_to(api.serve(loop))
    sides = {"vision": ["sweep"], "speech": ["finetune", "serving", "warm-up"]}
    for (namespace, jobs), (other, foreign) in zip(sides.items(), reversed(sides.items())):
        tenant = api.tenant(namespace)
        questions = ["jobs", "jobs?since=2026-01-01", "incidents", "report", "usage",
                     "usage?by=job,label:volcano.sh/job-name", f"explain?operand=pod/{jobs[0]}-w-0",
                     f"explain?operand=job/{jobs[0]}",
                     f"explain?operand=job/{jobs[0]}&at=2026-01-01T00:20:05Z"]
        whole = ""
        for question in questions:
            status, text = api.get(tenant, f"/namespaces/{namespace}/answers/{question}")
            assert status == 200, text
            assert not re.search(r"\b" + r"|\b".join([other, *foreign]), text), question
            whole += text
        assert "eviction-loop" in whole and "reclaimed for queue lender" in whole
        assert other in api.get("admin", f"/namespaces/{namespace}/answers/incidents")[1]

        # A job of the other side gets the same reply as one that never was.
        for name in ("job/{}", f"job/{other}/{{}}"):
            real, made_up = (api.get(tenant, f"/namespaces/{namespace}/answers/explain?operand="
                                     + name.format(job)) for job in (foreign[0], "nothing"))
            assert real == made_up and real[0] in (400, 404)
        for parameter in (f"namespace={other}", "journal=/", "out=page.html"):
            assert api.get(tenant, f"/namespaces/{namespace}/answers/report?{parameter}")[0] == 400


def test_no_answer_about_any_scenario_has_a_word_of_the_other_tenant(cluster, api, tephra, write):
    """TEPHRA_FULL=1 splits every scenario in three ways, and TEPHRA_SEED=N picks another sample."""
    journal = api.folder / "journal"
    server, tenant = api.serve(journal), api.tenant(two_tenants.OWN)
    proxy = (cluster.plane.folder / "front-proxy.crt", cluster.plane.folder / "front-proxy.key")
    splits = [(path, seed) for path in two_tenants.scenarios() for seed in range(3)]
    if not os.environ.get("TEPHRA_FULL"):
        splits = random.Random(int(os.environ.get("TEPHRA_SEED", 0))).sample(splits, 8)
    hidden = 0
    for path, seed in splits:
        dice = random.Random(f"{path.name} {seed}")
        shutil.rmtree(journal, ignore_errors=True)
        tephra("simulate", write("split.json", two_tenants.split(path, dice)), "--journal", journal,
               "--until", "24h")
        for question in two_tenants.questions(tephra.decisions(journal), dice):
            url = f"{API}/namespaces/{two_tenants.OWN}/answers/{question}"
            status, text = api.reply_directly(server, url, proxy, tenant, "nobodies")
            assert status == 200 and two_tenants.MARK not in text, (path.name, seed, question, text)
            hidden += "another namespace" in text
    assert hidden, "no answer had anything to hide"


def test_a_request_that_bypasses_the_api_server_is_refused(cluster, api, loop):
    server = api.serve(loop, "--replica=127.0.0.1:1", "--reload-period=200ms")
    plane, question, blobs = cluster.plane.folder, f"{API}/answers/queues", "/replica/journals"
    proxy = (plane / "front-proxy.crt", plane / "front-proxy.key")
    make_certificate(api.folder, "stranger", "/CN=authority")
    strangers = [
        None,
        make_certificate(api.folder, "self-made", "/CN=front-proxy"),
        make_certificate(plane, "a-user", "/CN=front-proxy", "clients"),
        make_certificate(plane, "another-proxy", "/CN=another-proxy", "proxies"),
        serving_certificate(api.folder, "other-authority", "stranger"),
        serving_certificate(api.folder, "other-name", "ca", "other.volcano-system.svc"),
    ]
    for pair in strangers:
        assert {api.get_directly(server, path, pair) for path in (API, question, blobs)} == {401}
    assert [api.get_directly(server, path, proxy) for path in (API, blobs)] == [200, 401]
    assert [api.get_directly(server, path, api.pair) for path in (API, blobs)] == [401, 200]
    # Even the API server's word about who asks gives that user no more than their rights.
    assert api.get_directly(server, question, proxy, user="nobody", group="nobodies") == 403

    old = [shutil.copy(path, path.with_stem("old")) for path in api.pair]
    make_certificate(api.folder, "ca", "/CN=renewed")
    serving_certificate(api.folder, "tls", "ca")

    def renewed():
        try:
            return api.get_directly(server, blobs, api.pair) == 200
        except OSError:
            return False
    wait_until(renewed, "the new certificate")
    assert api.get_directly(server, blobs, old) == 401


def test_questions_are_bounded_and_one_tenant_delays_only_themselves(api, loop, tephra):
    api.route_to(api.serve(loop))
    assert "too many records" in api.ask("admin", "incidents", "-A", "--max-records", 500).stderr
    hasty = api.serve(loop, "--question-timeout=1ms")
    api.route_to(hasty)
    assert "takes more than 1ms" in api.ask("admin", "incidents", "-A", status=2).stderr
    if b"__asan_init" not in tephra.program.read_bytes():  # Memory is not limited under it.
        api.route_to(api.serve(loop, "--question-memory=1Mi"))
        assert "memory" in api.ask("admin", "incidents", "-A", status=2).stderr

    # A worker that opens this journal blocks, for as long as the test wants.
    journal = shutil.copytree(loop, api.folder / "journal")
    server = api.serve(journal, "--max-questions=2")
    api.route_to(server)
    greedy, modest = api.tenant("vision"), api.tenant("speech")
    (journal / "witness").unlink()
    os.mkfifo(journal / "witness")
    with ThreadPoolExecutor(6) as pool:
        flood = [pool.submit(api.get, greedy, "/namespaces/vision/answers/jobs") for _ in range(6)]
        wait_until(lambda: sum(reply.done() for reply in flood) == 2, "two to be turned away")
        with open(journal / "witness", "wb"):  # It opens once the first worker has come.
            (journal / "witness").unlink()
            assert api.get(modest, "/namespaces/speech/answers/jobs")[0] == 200
            assert sum(reply.done() for reply in flood) == 2
        assert sorted(reply.result()[0] for reply in flood) == [200] * 4 + [429] * 2


def test_the_manifest_adds_its_container_and_leaves_the_scheduler_alone(api, root):
    def apply(name, *flags):
        return api.kubectl("admin", "apply", "-f", root / "tools/deploy" / name, *flags)

    assert "is not installed" in api.ask("admin", "queues", status=2).stderr
    api.kubectl("admin", "delete", "-n", "volcano-system", "service/tephra-api")
    apply("scheduler.yaml")
    try:
        done = apply("serve.yaml", "--server-side", "--field-manager=tephra-serve", "-o", "json",
                     "--force-conflicts", "--dry-run=server", "--validate=strict")
    finally:
        api.kubectl("admin", "delete", "-f", root / "tools/deploy/scheduler.yaml", "--wait=false")
    pod = json.loads(done.stdout)["items"][0]["spec"]["template"]["spec"]
    assert sorted(container["name"] for container in pod["containers"]) == ["serve", "tephra"]
    assert pod["serviceAccountName"] == "volcano-scheduler" and done.stderr == ""
