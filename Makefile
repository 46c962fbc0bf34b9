PYTHON ?= python3
VENV ?= .venv
# Many tests wait for a container or a server, so there are two more workers than cores.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-slow lint bench kills fuzz

demo: $(VENV)/.base
	$(BIN)/auditor demo

# xdist would start the files with the fewest tests last, and those are among the slowest.
test: $(VENV)/.dev
	$(BIN)/pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder -m 'not slow'

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n auto -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev .venv-bench/.ready
	$(BIN)/python bench/audit.py
	$(BIN)/python bench/growth.py
	$(BIN)/python bench/readers.py
	$(BIN)/python bench/board.py
	$(BIN)/python bench/transcripts.py
	$(BIN)/python bench/vet.py
	$(BIN)/python bench/score.py
	.venv-bench/bin/python bench/grade.py

kills: $(VENV)/.dev
	AUDITOR_TEST_KILLS=84 $(BIN)/pytest -n auto tests/ledger/test_kills.py

fuzz: $(VENV)/.base
	$(INSTALL) -e '.[dev,fuzz]'
	AUDITOR_TEST_ROUNDS=300 $(BIN)/pytest -rsP tests/differential
	# These plug-ins rewrite pytest's report, so they are kept out of the tests' own environment.
	$(BIN)/python -m pip install --quiet --upgrade --target $(VENV)/pytest8 \
		'pytest<9' pytest-forked pytest-pretty pytest-sugar
	AUDITOR_TEST_ROUNDS=300 AUDITOR_TEST_PYTHONPATH=$(abspath $(VENV))/pytest8 \
		$(BIN)/pytest -rsP tests/differential/test_python.py -k pytest_trial
	$(BIN)/python fuzz/run.py

mutation: $(VENV)/.dev
	$(INSTALL) -e '.[mutation]'
	$(BIN)/python mutation/run.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev,inspect,postgres,ray,sign]'
	touch $@ $(VENV)/.base

.venv-bench/.ready:
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet swebench==5.0.2 -e .
	touch $@
