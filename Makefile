# `make demo` and `make test` each set up what they need, in .venv.
PYTHON ?= python3
BIN := .venv/bin
# Libraries are installed uncompiled, so without bytecode each start of torch would compile them again.
unexport PYTHONDONTWRITEBYTECODE
SOURCES := app train eval model data_modules configs
LINKED := $(CURDIR)/build/linked

.PHONY: demo test quick lint check-gpu links

demo: .venv/.installed
	$(BIN)/dtels train --config quickstart --trainer.max_epochs 1 --data.epoch_examples 48 \
		--output runs/demo/run --run.overwrite true
	rm -rf runs/demo/sample && $(BIN)/dtels data sample runs/demo/sample
	$(BIN)/dtels summarize runs/demo/sample/test --checkpoint runs/demo/run/best --granularity coarse --granularity 10 \
		--output runs/demo/timeline.txt --output runs/demo/timeline.html
	@cat runs/demo/timeline.txt && echo && echo "The same as a page: runs/demo/timeline.html"

test: lint
	$(BIN)/pytest

quick: lint
	$(BIN)/pytest -m 'not slow'

lint: .venv/.installed-dev links
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deptry .
	cd $(LINKED) && $(CURDIR)/$(BIN)/mypy --config-file $(CURDIR)/pyproject.toml -p dtels
	cd $(LINKED) && $(CURDIR)/$(BIN)/lint-imports --config $(CURDIR)/pyproject.toml --no-cache

# From the source tree, with the libraries that $(PYTHON) already has. It works from Python 3.12 up.
check-gpu: links
	PYTHONPATH=$(LINKED):$$PYTHONPATH $(PYTHON) -m dtels.app check-gpu

# The folders under one name, for tools that know nothing of setuptools' folder mapping.
links:
	@mkdir -p $(LINKED)/dtels && touch $(LINKED)/dtels/__init__.py && ln -sf $(addprefix $(CURDIR)/,$(SOURCES)) $(LINKED)/dtels/

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit(f"dtels needs Python 3.15 or later, and this is {sys.version.split()[0]}; give PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed
