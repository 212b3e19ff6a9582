"""What each client does when the network fails, or the server is not the one that it knows.

Usage: faults.py NODE_PROJECT
"""

import json
import os
import ssl
import subprocess
import tempfile
from collections.abc import Callable
from unittest.mock import patch

import archive_client
from apps import ARCHIVE, PLANNER, SHAPES, Json
from callers import CALLERS, Call, command_line, typescript
from relay import Exchange, relay

GENERATED = CALLERS[:-1]
EXPORT = Call(ARCHIVE, "documents.export", {})
GET = Call(ARCHIVE, "documents.get", {"id": 1})


def a_cut_stream_or_file_is_an_error(archive: str) -> None:
    def closed_early(exchange: Exchange) -> None:
        exchange.missing_bytes = len(exchange.body) // 2

    def ended_after_one_item(exchange: Exchange) -> None:
        exchange.body = exchange.body[: exchange.body.index(b"\n\n", exchange.body.index(b"data:")) + 2]

    download = Call(ARCHIVE, "documents.download", {"id": 2})
    for call, cut in [(EXPORT, closed_early), (EXPORT, ended_after_one_item), (download, closed_early)]:
        for caller in CALLERS:
            with relay(archive, cut) as between:
                answer = caller(between.url, call)
            assert answer.get("error", {}).get("reason") == "connection_lost", (caller, cut, answer)


def only_what_is_safe_is_tried_again(archive: str) -> None:
    def first_is_lost(exchange: Exchange) -> None:
        exchange.is_answered = exchange.number > 1

    def first_is_refused(exchange: Exchange) -> None:
        if exchange.number == 1:
            exchange.status, exchange.body, exchange.headers["retry-after"] = (503, b"busy", "0")

    def passes_on_its_own_failure(exchange: Exchange) -> None:
        exchange.status, exchange.headers["content-type"] = (503, "application/problem+json")
        exchange.body = json.dumps({"code": "unavailable", "reason": "unreachable", "detail": "no mail"}).encode()

    for caller in GENERATED:
        for fault in first_is_lost, first_is_refused:
            with relay(archive, fault) as between:
                answer = caller(between.url, GET)
            assert answer.get("output", {}).get("id") == 1 and len(between.seen) == 2, (caller, fault, answer)
        with relay(archive, first_is_lost) as between:
            created = caller(between.url, Call(ARCHIVE, "documents.create", {"title": "Once"}))["output"]
        first, second = between.seen
        assert first.request_headers["idempotency-key"] == second.request_headers["idempotency-key"]
        assert json.loads(first.body)["id"] == created["id"]

    with PLANNER.server() as planner:
        case = next(it for it in PLANNER.capabilities["plan.transition"]["cases"] if "code" not in it["expected"])
        for caller in CALLERS:
            with relay(planner, first_is_lost) as between:
                error = caller(between.url, Call(PLANNER, "plan.transition", case["input"]))["error"]
            assert "may have run" in error["message"] and len(between.seen) == 1, (caller, error)
        for caller in GENERATED:
            with relay(planner, passes_on_its_own_failure) as between:
                error = caller(between.url, Call(PLANNER, "plan.transition", case["input"]))["error"]
            assert error["reason"] == "unreachable" and len(between.seen) == 1, (caller, error)


def a_token_does_not_follow_a_redirect(archive: str) -> None:
    with relay(archive) as elsewhere:

        def moved(exchange: Exchange) -> None:
            exchange.status, exchange.headers["location"] = (307, f"{elsewhere.url}/documents/1")

        for caller in CALLERS:
            with relay(archive, moved) as between:
                answer = caller(between.url, Call(ARCHIVE, GET.id, GET.input, token="secret"))
            assert answer["error"]["reason"] == "redirected" and len(between.seen) == 1, (caller, answer)
            assert between.seen[0].request_headers["authorization"] == "Bearer secret" and not elsewhere.seen


def rewriting(change: Callable[[Json], Json]) -> Callable[[Exchange], None]:
    def rewrite(exchange: Exchange) -> None:
        exchange.body = json.dumps(change(json.loads(exchange.body))).encode()

    return rewrite


def a_newer_server_may_add_fields_values_and_variants() -> None:
    start = Call(PLANNER, "plan.transition", {"issue": "I0001", "transition": "start"})
    for caller in GENERATED:
        mark = "" if caller is typescript else "+"
        newer = rewriting(lambda output: output | {"to": "parked", "reviewer": {"name": "a"}})
        with PLANNER.server() as planner, relay(planner, newer) as between:
            output = caller(between.url, start)["output"]
        assert (output["to"], output[f"{mark}reviewer"], output["issue"]) == ("parked", {"name": "a"}, "I0001"), output

        with SHAPES.server() as shapes, relay(shapes, rewriting(lambda _: {"type": "star", "points": 5})) as between:
            output = caller(between.url, Call(SHAPES, "shapes.internal", {"type": "dot"}))["output"]
        assert output == {f"{mark}type": "star", f"{mark}points": 5}, output


def remote_get(url: str, **variables: str) -> subprocess.CompletedProcess[str]:
    inherited = {name: value for name, value in ARCHIVE.environment.items() if not name.lower().endswith("_proxy")}
    command = [ARCHIVE.program, "--remote", url, "get", "1"]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True, check=False)


def the_command_line_checks_certificates_and_uses_a_proxy(archive: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out crt"
        extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        subprocess.run(["openssl", *request.split(), *extensions.split()], cwd=folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(f"{folder}/crt", f"{folder}/key")
        with relay(archive, tls=tls) as secure:
            refused = remote_get(secure.url)
            assert refused.returncode != 0 and "certificate" in refused.stderr and not secure.seen, refused
            trusted = remote_get(secure.url, SSL_CERT_FILE=f"{folder}/crt")
            assert "Lease of the flat" in trusted.stdout and not trusted.stderr, trusted

    # Only the proxy is connected to, so this name is never looked up.
    with relay(archive) as proxy:
        done = remote_get("http://archive.test", HTTP_PROXY=proxy.url)
    assert "Lease of the flat" in done.stdout and "plain HTTP" in done.stderr and proxy.seen, done


def the_command_line_says_what_it_has_reached(archive: str) -> None:
    def older(exchange: Exchange) -> None:
        exchange.headers["onefold-app"] = "archive/0.0.1"

    with relay(archive, older) as between:
        done = remote_get(between.url)
    assert "Lease of the flat" in done.stdout and "0.0.1" in done.stderr, done
    assert command_line(between.url, GET)["error"]["reason"] == "unreachable"


def a_wrong_address_is_no_answer_about_the_input(archive: str) -> None:
    with SHAPES.server() as shapes:
        for caller in CALLERS:
            error = caller(shapes, GET)["error"]
            assert error["reason"] == "other_app" and "shapes" in error["message"], (caller, error)
            error = caller(f"{archive}/wrong", GET)["error"]
            assert (error["code"], error["reason"]) == ("unavailable", "no_capability"), (caller, error)


def python_keeps_tokens_and_files_private(archive: str) -> None:
    with relay(archive) as proxy, patch.dict(os.environ, http_proxy=proxy.url, no_proxy=""):
        with archive_client.Client(archive, "secret") as client, tempfile.NamedTemporaryFile() as private:
            client.documents.download(id=2).save(private.name)
            assert os.stat(private.name).st_mode & 0o777 == 0o600 and os.stat(private.name).st_size > 0
        assert not proxy.seen
    try:
        archive_client.Client(archive, "secret\nand more")
        raise AssertionError("a token of two lines is accepted")
    except ValueError as error:
        assert "secret" not in str(error)


def typescript_reads_a_long_string_beside_a_large_integer(archive: str) -> None:
    text = "\n" * 6_000_000 + '"12345678901234567890'
    with relay(archive, rewriting(lambda document: document | {"text": text, "id": 2**63 + 1})) as between:
        output = typescript(between.url, GET)["output"]
    assert (output["id"], output["text"] == text) == (2**63 + 1, True)


with ARCHIVE.server() as url:
    a_cut_stream_or_file_is_an_error(url)
    only_what_is_safe_is_tried_again(url)
    a_token_does_not_follow_a_redirect(url)
    the_command_line_checks_certificates_and_uses_a_proxy(url)
    the_command_line_says_what_it_has_reached(url)
    a_wrong_address_is_no_answer_about_the_input(url)
    python_keeps_tokens_and_files_private(url)
    typescript_reads_a_long_string_beside_a_large_integer(url)
a_newer_server_may_add_fields_values_and_variants()
print("ok: cut streams, retries, redirects, TLS, proxies, and other and newer servers")
