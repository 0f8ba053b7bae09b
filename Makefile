PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test

run: .venv/run.installed
	$(BIN)/python app.py

test: .venv/test.installed .venv/browser.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[train]'
	touch $@

.venv/test.installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@ .venv/run.installed

.venv/browser.installed: | .venv/test.installed
	sh tests/install-browser.sh $(BIN)
	touch $@
