import base64

import pytest

from kg.server import Settings, create_app
from support.processes import serving, toxkg


@pytest.mark.parametrize("path", ["/", "/api/posts/3", "/sparql?query=ASK%7B%7D"])
def test_another_origin_cannot_read(server, path):
    assert server.request(path, headers={"Host": "example.org"}).status == 403
    assert server.request(path, headers={"Host": "localhost.example.org"}).status == 403
    reply = server.request(path, headers={"Host": "localhost:1", "Origin": "https://example.org"})
    assert reply.status == 200
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_cors_and_host_names_when_asked_for(small):
    options = ["--cors", "https://a.example", "--allow-host", "Audit.example"]
    with serving(small.path, *options) as server:
        for origin, allowed in [("https://a.example",) * 2, ("https://b.example", None)]:
            headers = {"Origin": origin, "Host": "audit.example"}
            reply = server.request("/api/annotate", method="OPTIONS", headers=headers)
            assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (200, allowed)


def test_a_token_guards_everything(small):
    basic = base64.b64encode(b"anyone:s3cret").decode()
    with serving(small.path, "--token", "s3cret") as server:
        for path in ("/", "/api/posts/3", "/sparql", "/post/thread/3"):
            statuses = [
                server.request(path, headers={"Authorization": given} if given else {}).status
                for given in (None, "Bearer wrong", "Bearer s3cret", f"Basic {basic}")
            ]
            assert statuses == [401, 401, 200, 200]


def test_beyond_loopback_needs_a_token_or_a_choice(small):
    done = toxkg("serve", small.path, "--host", "0.0.0.0", "--port", 0, expect=1, timeout=60)
    assert "--token" in done.stderr
    assert "--public" in done.stderr


def test_the_factory_gives_the_same_guards(small):
    client = create_app(small.path, Settings(workers=1)).test_client()
    assert client.get("/api/posts/3").json["id"] == "3"
    assert client.get("/api/posts/3", headers={"Host": "example.org"}).status_code == 403
