PYTHON ?= python3
BIN := .venv/bin
# Tests start many interpreters, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint record-demo

demo: .venv/.demo
	$(BIN)/pytest suites/ -q

test: .venv/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

record-demo: .venv/.demo
	$(BIN)/pip install -q huggingface_hub
	$(BIN)/python scripts/record_demo.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[robot]'
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[robot,local,dev]'
	touch $@ .venv/.demo
