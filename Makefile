PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv-lowest
TESTS ?= -n auto --maxprocesses 4 --dist worksteal
# Tests start many interpreters, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest test-integrations lint record-demo

demo: .venv/.demo
	$(BIN)/pytest suites/ -q
	$(BIN)/pytest suites/test_stepgame.py -q --spatial-horizon
	$(BIN)/pytest suites/test_stepgame.py -q --spatial-horizon --spatial-strategy base \
		--model 'ollama/smollm3-3b max_tokens=256' --spatial-set form=standard \
		--spatial-set shots=5shot --spatial-cassettes cassettes/smollm3 --spatial-record none

test: .venv/.test
	$(BIN)/pytest -q $(TESTS)

test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest -q $(TESTS)

test-integrations: test-with-inspect test-with-reasoning_gym test-with-trl

# Each framework gets an environment of its own, since their pins need not agree.
PACKAGES_inspect := inspect-ai -e '.[robot]'
PACKAGES_reasoning_gym := reasoning-gym -e .
PACKAGES_trl := trl -e '.[local]'

test-with-%: .venv-%/.with
	.venv-$*/bin/pytest -q tests/integrations/test_$*.py

.PRECIOUS: .venv-%/.with
.venv-%/.with: pyproject.toml constraints.txt
	test -d $(@D) || $(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -c constraints.txt $(PACKAGES_$*)
	touch $@

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

record-demo: .venv/.test
	$(BIN)/python scripts/record_demo.py
	$(BIN)/python scripts/record_demo.py horizon
	$(BIN)/python scripts/record_demo.py images

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[robot]'
	touch $@

# Most of these packages' modules are never imported, and compiling them all takes minutes.
.venv/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -c constraints.txt -e '.[robot,local,dev]'
	touch $@ .venv/.demo

# Each lower bound becomes a pin, so one that no installation can meet is an error.
# torch stays as constraints.txt has it, since an older one may come with gigabytes of CUDA.
$(LOWEST)/.installed: pyproject.toml constraints.txt
	test -d $(LOWEST) || $(PYTHON) -m venv $(LOWEST)
	grep -oE '"[A-Za-z0-9_-]+(\[[a-z,]+\])?>=[0-9.]+' pyproject.toml | tr -d '"' \
		| sed -E 's/(\[.*\])?>=/==/' | grep -v '^torch=' > $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install -q -c constraints.txt -c $(LOWEST)/pins.txt -e '.[robot,local,dev]'
	touch $@
