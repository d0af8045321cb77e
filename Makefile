# Each target sets up .venv first, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
EXTRAS := .[server,surf,opensearch]
# pyvips is pure Python, and comes as source only.
RESOLVE := $(BIN)/uv pip compile --quiet --no-annotate --no-header --only-binary :all: --no-binary pyvips pyproject.toml
PLATFORMS := aarch64-apple-darwin x86_64-pc-windows-msvc aarch64-manylinux_2_28 x86_64-manylinux_2_28

.PHONY: demo test test-cluster test-lowest lint bench constraints check-wheels

demo: .venv/.server
	$(BIN)/rehue demo -o rehue-demo

test: .venv/.develop
	$(BIN)/pytest --numprocesses auto --dist loadfile

# NODES=1 starts one OpenSearch node instead of three. REHUE_TEST_OPENSEARCH_URL starts none.
test-cluster: .venv/.develop
	$(BIN)/pytest -m cluster

# The tests, with the oldest version of each dependency that pyproject.toml allows. Those deprecate each other.
test-lowest: .venv/.resolve
	mkdir -p build
	$(RESOLVE) --all-extras --resolution lowest-direct > build/lowest.txt
	$(PYTHON) -m venv --clear --upgrade-deps build/lowest
	build/lowest/bin/python -m pip install --quiet --constraint build/lowest.txt --editable "$(EXTRAS)" --group test
	build/lowest/bin/pytest -W ignore::DeprecationWarning --numprocesses auto --dist loadfile \
		--deselect tests/end_to_end/test_docker.py # the images are built from the pins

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

# Fails unless every pin of the server has a wheel for macOS 14, Windows, and Linux on Arm and x86.
check-wheels: .venv/.resolve
	for platform in $(PLATFORMS); do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(RESOLVE) --extra opensearch --constraint constraints.txt \
			--python-platform $$platform > /dev/null || exit 1; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.server: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) "pip>=25.1" # the first with dependency groups
	$(INSTALL) --editable ".[server]"
	touch $@

.venv/.develop: .venv/.server
	$(INSTALL) --editable "$(EXTRAS)" --group test --group lint
	touch $@

.venv/.resolve: .venv/.server
	$(INSTALL) --group resolve
	touch $@

.venv/.bench: .venv/.develop
	$(INSTALL) --group bench
	touch $@
