PYTHON ?= python3
BIN := .venv/bin
# mypy cannot follow setuptools' mapping of folders to one package, so it checks links to them.
TYPE_VIEW := build/typeview/coopmc

.PHONY: setup demo test signoff lint bench clean

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/coopmc generate --labels 64 --name demo -o out
	$(BIN)/coopmc verify out/demo.json
	$(BIN)/coopmc synth out/demo.json

test: setup
	$(BIN)/pytest --numprocesses auto --dist worksteal -m 'not signoff'

signoff: setup
	$(BIN)/pytest --numprocesses auto --dist worksteal -m signoff

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(TYPE_VIEW) && mkdir -p $(TYPE_VIEW)
	for part in coopmc/* golden rtl sim synth; do ln -s "../../../$$part" $(TYPE_VIEW)/; done
	cd $(TYPE_VIEW)/.. && ../../$(BIN)/mypy --config-file ../../pyproject.toml coopmc

bench: setup
	$(BIN)/python bench/hardware.py

clean:
	rm -rf .venv build dist out *.egg-info
