import pytest

import kg
from support import rich_graph, stores


@pytest.fixture(scope="package", autouse=True)
def login():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (stores.LOGIN | {"NO_PROXY": "127.0.0.1"}).items():
            patch.setenv(name, value)
        patch.delenv("TOXKG_STORE_TOKEN", raising=False)
        yield


@pytest.fixture(scope="package")
def oxigraph(tmp_path_factory):
    with stores.oxigraph(tmp_path_factory.mktemp("oxigraph")) as running:
        yield running


@pytest.fixture(scope="package")
def virtuoso(tmp_path_factory):
    with stores.virtuoso(tmp_path_factory.mktemp("virtuoso")) as running:
        yield running


@pytest.fixture(scope="package", params=["oxigraph", "virtuoso"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="package")
def local(tmp_path_factory):
    return rich_graph.build(tmp_path_factory.mktemp("rich"))


@pytest.fixture(scope="package")
def url(store, local):
    return local.publish(f"{store.upload}#rich", replace=True).url


@pytest.fixture(scope="package")
def remote(url):
    return kg.open_graph(url)
