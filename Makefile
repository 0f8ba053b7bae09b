PYTHON ?= python3
BIN := .venv/bin

.PHONY: run train test

run: .venv/run.installed
	$(BIN)/python app.py

train: .venv/train.installed

test: .venv/test.installed .venv/browser.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/pip install --editable .
	touch $@

.venv/train.installed: .venv/run.installed
	$(BIN)/charlm install-train
	touch $@

.venv/test.installed: .venv/train.installed
	$(BIN)/pip install --editable '.[test]'
	touch $@

.venv/browser.installed: | .venv/test.installed
	sh tests/install-browser.sh $(BIN)
	touch $@
