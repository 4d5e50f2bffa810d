# `make demo` and `make test` each set up what they need, in .venv.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := app train eval model data_modules configs

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/dtels train --config quickstart --output runs/demo/run --run.overwrite true
	rm -rf runs/demo/sample && $(BIN)/dtels data sample runs/demo/sample
	$(BIN)/dtels summarize runs/demo/sample/test --checkpoint runs/demo/run/best --granularity coarse --granularity 10 \
		--output runs/demo/timeline.txt --output runs/demo/timeline.html
	@cat runs/demo/timeline.txt && echo && echo "The same as a page: runs/demo/timeline.html"

test: lint
	$(BIN)/pytest

# mypy and import-linter know nothing of setuptools' folder mapping, so they read the folders through links under one name.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deptry .
	mkdir -p build/typed/dtels && touch build/typed/dtels/__init__.py && ln -sf $(addprefix $(CURDIR)/,$(SOURCES)) build/typed/dtels/
	cd build/typed && $(CURDIR)/$(BIN)/mypy --config-file $(CURDIR)/pyproject.toml -p dtels
	cd build/typed && $(CURDIR)/$(BIN)/lint-imports --config $(CURDIR)/pyproject.toml --no-cache

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed
