import json
import re

import httpx
import pytest

from pipelines.job_records.orders import Order
from tests.backends import ScriptedBackend, serving, until

SECRETS = {name: f"{name}-0123456789abcdef" for name in ("ann", "bob", "cat")}
KEYS = "ann {ann} write lights; bob {bob} read lights; cat {cat} write school".format(**SECRETS)
OPEN = {"/v1/health/live", "/v1/health/ready"}


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    top = tmp_path_factory.mktemp("access")
    return ScriptedBackend(top / "lights", top / "school", serve={"roots": {"lights": ["/archive"]}})


@pytest.fixture(scope="module")
def http(backend):
    with serving(backend, KEYS) as url, httpx.Client(base_url=url) as client:
        yield client


@pytest.fixture(scope="module")
def keyless(backend):
    with serving(backend) as url, httpx.Client(base_url=url) as client:
        yield client


@pytest.fixture(scope="module")
def job(backend):
    return backend.submit("lights", Order(("/archive/a",)), "ann")


def key(name):
    return {"Authorization": f"Bearer {SECRETS[name]}"}


def routes(http, **values):
    """Every route that the API describes, so that one that is added is tried too."""
    for path, methods in http.get("/v1/openapi.json").json()["paths"].items():
        filled = re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], "1"), path)
        yield from ((method.upper(), filled) for method in methods if path not in OPEN)


def audit_of(backend, corpus):
    storage = backend.corpora()[corpus]
    lines = [line for name in storage.names("audit") for line in storage.read(f"audit/{name}").splitlines()]
    return sorted(map(json.loads, lines), key=lambda line: line["at"])  # Each server has a file of its own.


def test_every_route_but_health_needs_a_key(http, job):
    for method, path in set(routes(http, name="lights", job_id=job.id)) - {("DELETE", "/v1/session")}:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": "pecia_session=9999999999.00"}):
            assert http.request(method, path, headers=headers).status_code == 401, path
    assert [http.get(path).status_code for path in OPEN] == [200, 200]


def test_anothers_corpus_or_job_looks_like_one_that_does_not_exist(http, job):
    there = routes(http, name="lights", job_id=job.id, action="pause")
    absent = routes(http, name="absent", job_id="absent", action="pause")
    for (method, path), (_, other) in zip(there, absent, strict=True):
        if path != other:
            seen, expected = (http.request(method, one, headers=key("cat")) for one in (path, other))
            assert (seen.status_code, re.sub(f"lights|{job.id}", "absent", seen.text)) == (404, expected.text), path
    assert http.get("/v1/jobs", headers=key("cat")).json() == {"jobs": []}
    about = http.get("/v1/service", headers=key("cat")).json()
    assert [(one["name"], one["may_write"], one["roots"]) for one in about["corpora"]] == [("school", True, [])]


def test_a_key_that_reads_changes_nothing(http, job):
    reading = ("/search", "/ask", "/session", "/parse", "/completions", "/mcp", "/image", "/extract")
    for method, path in routes(http, name="lights", job_id=job.id, action="cancel"):
        if method != "GET" and not path.endswith(reading):
            assert http.request(method, path, headers=key("bob")).status_code == 403, path
    assert http.get(f"/v1/jobs/{job.id}", headers=key("bob")).json()["state"] == "running"


def test_a_cookie_stands_for_the_key_on_the_services_own_page_only(http):
    with httpx.Client(base_url=http.base_url) as browser:
        cookie = browser.post("/v1/session", headers=key("bob")).headers["Set-Cookie"]
        assert ("HttpOnly" in cookie, "SameSite=strict" in cookie, SECRETS["bob"] in cookie) == (True, True, False)
        assert browser.get("/v1/service", headers={"Sec-Fetch-Site": "same-origin"}).json()["caller"] == "bob"
        assert browser.get("/v1/service", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
        assert browser.post("/v1/session").status_code == 401
        browser.delete("/v1/session")
        assert browser.get("/v1/service").status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://archive.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
        ({"Host": "archive.example", "Sec-Fetch-Site": "same-origin"}, 400),
        ({"Host": "127.0.0.1.example"}, 400),
    ],
)
def test_another_site_cannot_drive_a_service_without_keys(keyless, headers, status):
    for method, path in routes(keyless, name="lights"):
        reply = keyless.request(method, path, headers=headers)
        assert (reply.status_code, "access-control-allow-origin" in reply.headers) == (status, False), path


def test_its_own_page_can(keyless):
    reply = keyless.get("/v1/service", headers={"Host": "[::1]:8000", "Origin": "http://[::1]:8000"})
    assert (reply.json()["caller"], reply.json()["needs_key"]) == ("local", False)
    assert (reply.headers["X-Content-Type-Options"], reply.headers["X-Frame-Options"]) == ("nosniff", "DENY")
    followed_link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert keyless.get("/openapi.json", headers=followed_link).status_code == 200


def test_the_audit_log_says_who_did_what_and_holds_no_secrets(http, backend, caplog):
    body = {"sources": ["/archive/b"], "passwords": ["sesame"]}
    job = http.post("/v1/corpora/lights/jobs", json=body, headers=key("ann")).json()
    last = audit_of(backend, "lights")[-1]
    assert (last["by"], last["action"], last["job"], last["status"]) == ("ann", "submit", job["id"], 201)

    http.post("/v1/corpora/lights/search", json={"question": "walrus"}, headers=key("bob"))
    http.post(f"/v1/jobs/{job['id']}/cancel", headers=key("bob"))
    http.post("/v1/parse?password=sesame", headers=key("cat"))
    until(lambda: "POST /v1/parse" in caplog.text and audit_of(backend, "lights")[-1]["status"] == 403)
    lines = audit_of(backend, "lights")
    assert [(line["by"], line["action"]) for line in lines[-2:]] == [("bob", "search"), ("bob", "refused")]
    logged = json.dumps(lines) + "".join(one.getMessage() for one in caplog.records if one.name == "pecia.audit")
    assert not any(secret in logged for secret in ("sesame", "walrus", *SECRETS.values()))


def test_openapi_is_whole(http):
    document = http.get("/v1/openapi.json")
    assert document.json() == http.get("/openapi.json").json()
    assert set(re.findall(r'"#/components/schemas/(\w+)"', document.text)) == {
        *document.json()["components"]["schemas"]
    }
    assert "$defs" not in document.text
