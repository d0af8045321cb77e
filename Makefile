# Each target sets up .venv first, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-cluster lint bench constraints

demo: .venv/.server
	$(BIN)/rehue demo -o rehue-demo

test: .venv/.develop
	$(BIN)/pytest --numprocesses auto --dist loadfile

# NODES=1 starts one OpenSearch node instead of three. REHUE_TEST_OPENSEARCH_URL starts none.
test-cluster: .venv/.develop
	$(BIN)/pytest -m cluster

lint: .venv/.develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench DATA=folder [FULL=1] [ONLY="speed retrieval"]
bench: .venv/.bench
	$(BIN)/python -m benchmarks "$(or $(DATA),$(REHUE_TEST_DATA),$(error Name the photos: make bench DATA=folder))" \
		$(if $(FULL),--full) $(addprefix --only ,$(ONLY))

# Pins what is installed. Upgrade in .venv first, and run the tests.
constraints: .venv/.bench
	$(BIN)/python -m pip list --format freeze --exclude rehue --exclude pip --exclude setuptools > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.server: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) "pip>=25.1" # the first with dependency groups
	$(INSTALL) --editable ".[server]"
	touch $@

.venv/.develop: .venv/.server
	$(INSTALL) --editable ".[server,surf,opensearch]" --group test --group lint
	touch $@

.venv/.bench: .venv/.develop
	$(INSTALL) --group bench
	touch $@
