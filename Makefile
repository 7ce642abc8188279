# The environment comes from conda-forge where there is a conda, and else from pip. `make env CONDA=` forces pip.
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(if $(shell command -v $(tool)),$(tool))))
SYSTEM_PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)

ifeq ($(OS),Windows_NT)
PYTHON = $(if $(wildcard .venv/python.exe),.venv/python.exe,.venv/Scripts/python.exe)
else
PYTHON = .venv/bin/python
endif

.PHONY: run lab env test test-full lint notebooks results

run: env
	$(PYTHON) -m gcsa_lite run

# The handout keeps any notebook that is already in my-course/.
# nbgrader's Validate button would pass a blank notebook, since the visible checks never raise.
lab: env
	$(PYTHON) -m gcsa_lite handout --out my-course
	$(PYTHON) -m jupyterlab.labextensions disable @jupyter/nbgrader:validate-assignment
	$(PYTHON) -m jupyterlab my-course

test: env
	$(PYTHON) -m pytest -m "not slow"

test-full: env
	$(PYTHON) -m pytest

lint: env
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

# Renews the outputs that are committed in notebooks/, and the sample's numbers.
notebooks: run
	$(PYTHON) tools/keep_outputs.py runs/sample
	cp runs/sample/results.csv data/results/sample.csv

# Renews the committed numbers, and the tables that the docs make from them.
results: env
	$(PYTHON) -m gcsa_lite run 08 --profile cpu
	cp runs/cpu/results.csv data/results/cpu.csv
	$(PYTHON) tools/write_tables.py

env: .venv/installed

.venv/created:
ifeq ($(CONDA),)
	$(SYSTEM_PYTHON) -m venv .venv
else
	$(CONDA) env create --yes --prefix "$(CURDIR)/.venv" --file environment.yml
endif
	touch $@

# In a conda environment, the constraints would make pip replace conda's packages.
.venv/installed: .venv/created pyproject.toml constraints.txt
	$(PYTHON) -m pip install $(if $(wildcard .venv/conda-meta),--quiet,--constraint constraints.txt) --editable ".[dev]"
	touch $@
