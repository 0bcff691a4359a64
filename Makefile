PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint model

demo: $(INSTALLED)
	$(BIN)/toxkg demo

test: $(INSTALLED)
	$(BIN)/pytest

# mypy cannot follow setuptools' package-dir, so it gets the package as the wheel lays it out.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R kg build/typed && cp -R ontology queries server build/typed/kg
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p kg

CORPUS ?= ccc
model: $(INSTALLED)
	$(BIN)/toxkg sensitivity train $(CORPUS) --model fast -o kg/sensitivity/fast.npz

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
