"""Real triple stores on loopback."""

import os
import shutil
import socket
import subprocess
import sysconfig
import time
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
import requests

ROW_CAP = 40
LOGIN = {"TOXKG_STORE_USER": "dba", "TOXKG_STORE_PASSWORD": "dba"}  # Virtuoso's own default.
VIRTUOSO_INI = """
[Database]
DatabaseFile = virtuoso.db
TransactionFile = virtuoso.trx
ErrorLogFile = virtuoso.log
TempStorage = TempDatabase
[TempDatabase]
DatabaseFile = temp.db
TransactionFile = temp.trx
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
NumberOfBuffers = 10000
[HTTPServer]
ServerPort = 127.0.0.1:{port}
ServerThreads = 10
[SPARQL]
ResultSetMaxRows = {cap}
"""


@dataclass(frozen=True)
class Store:
    upload: str
    endpoint: str

    def select(self, query):
        """The store's own answer, with nothing of toxkg in between."""
        accept = {"Accept": "application/sparql-results+json"}
        reply = requests.post(self.endpoint, {"query": query}, headers=accept, timeout=60)
        reply.raise_for_status()
        rows = reply.json()["results"]["bindings"]
        return [{name: term["value"] for name, term in row.items()} for row in rows]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(name, arguments, store, folder):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    if not (program := shutil.which(name, path=path)):
        pytest.skip(f"{name} is not installed")
    log = folder / "output.txt"
    with (
        log.open("wb") as output,
        subprocess.Popen([program, *arguments], cwd=folder, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while True:
                try:
                    store.select("SELECT ?s { ?s ?p ?o } LIMIT 1")
                    break
                except requests.RequestException:
                    assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.05)
            yield store
        finally:
            server.kill()


def oxigraph(folder):
    address = f"127.0.0.1:{free_port()}"
    store = Store(f"http://{address}/store", f"http://{address}/query")
    return _running("oxigraph", ["serve", "--bind", address], store, folder)


def virtuoso(folder):
    port = free_port()
    settings = VIRTUOSO_INI.format(port=port, sql_port=free_port(), cap=ROW_CAP)
    (folder / "virtuoso.ini").write_text(settings)
    url = f"http://127.0.0.1:{port}"
    store = Store(f"{url}/sparql-graph-crud-auth", f"{url}/sparql")
    return _running("virtuoso-t", ["+foreground", "+configfile", "virtuoso.ini"], store, folder)
