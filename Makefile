PYTHON ?= python3
BIN := .venv/bin

.PHONY: audit test bench

# Audit the synthetic demo data, or with ARGS your own: make audit ARGS="--data responses.csv"
audit: $(BIN)/evenhand
	$(BIN)/pytest audits/ $(ARGS)

# ruff, mypy, import-linter and the tests. ARGS go to pytest.
test: $(BIN)/tox
	$(BIN)/tox run -- $(ARGS)

# Every benchmark, or with ARGS some: make bench ARGS="gate scale"
bench: $(BIN)/tox
	$(BIN)/tox run -e bench -- $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/evenhand: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(BIN)/tox: | $(BIN)/python
	$(BIN)/python -m pip install --quiet "tox>=4.22"
