PYTHON ?= python3
BIN := .venv/bin
PARALLEL := --numprocesses 2 --dist worksteal

.PHONY: demo test lint bench install

demo: install
	$(BIN)/floorsweep optimize appliances

test: install
	$(BIN)/pytest $(PARALLEL)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(PARALLEL) -m kernel

# mypy cannot follow the mapping of folders to packages in pyproject.toml, so it gets a copy in that shape.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed && cp -Rp package build/typed/floorsweep
	cp -Rp core agents sweep experiments build/typed/floorsweep/
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache floorsweep

bench: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python benchmarks/kernel.py

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
