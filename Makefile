PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet

.PHONY: demo test lint bench accurate fusion

demo: .venv/.installed
	$(BIN)/masktrail demo

test: lint
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python benchmarks/run.py $(TABLES)

accurate: .venv/.accurate

fusion: .venv/.accurate
	$(PIP) onnx
	$(BIN)/python training/fit_fusion.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(PIP) -e .
	touch $@

.venv/.accurate: .venv/.installed
	$(PIP) -e ".[accurate]" --constraint constraints.txt
	touch $@

# vos-benchmark asks for the desktop build of OpenCV, which would overwrite the headless one.
.venv/.dev: .venv/.accurate
	$(PIP) -e ".[dev]"
	$(PIP) --no-deps vos-benchmark
	touch $@

.venv/.bench: .venv/.dev
	$(PIP) -e ".[bench]"
	touch $@
