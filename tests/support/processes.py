"""The real command, and a real server on loopback."""

import json
import re
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass

COMMAND = [sys.executable, "-m", "kg"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def toxkg(*arguments, expect=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stderr
    return done


@dataclass
class Reply:
    status: int
    headers: object
    body: bytes

    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json()["error"]["message"]


@dataclass
class Server:
    url: str
    process: subprocess.Popen

    def request(self, path, *, data=None, headers=None, method=None):
        request = urllib.request.Request(self.url + path, data, headers or {}, method=method)
        try:
            response = DIRECT.open(request, timeout=60)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return Reply(response.status, response.headers, response.read())

    def sparql(self, query, **headers):
        body = urllib.parse.urlencode({"query": query}).encode()
        return self.request("/sparql", data=body, headers=headers)


@contextmanager
def serving(graph, *options, **popen):
    command = [*COMMAND, "serve", str(graph), "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **popen) as process:
        try:
            line = process.stderr.readline()
            address = re.search(r"(?<= at )http://[\d.]+:\d+", line)
            assert address, line + process.stderr.read()
            yield Server(address[0], process)
        finally:
            process.kill()
