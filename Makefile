# The environment comes from conda-forge where there is a conda, and else from pip. `make env CONDA=` forces pip.
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(if $(shell command -v $(tool)),$(tool))))
SYSTEM_PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)

ifeq ($(OS),Windows_NT)
PYTHON = $(if $(wildcard .venv/python.exe),.venv/python.exe,.venv/Scripts/python.exe)
DDPARSER_PIP = .venv-ddparser/python.exe -m pip
else
PYTHON = .venv/bin/python
DDPARSER_PIP = .venv-ddparser/bin/python -m pip
endif

.PHONY: run lab env ddparser test test-ddparser test-colab test-full lint bench model-card notebook notebooks reproduce results data

# As in `make lab LANGUAGE=zh`. The environment's LANGUAGE is gettext's own, and may hold anything.
EDITION = $(if $(filter command line,$(origin LANGUAGE)),--language $(LANGUAGE))

run: env
	$(PYTHON) -m gcsa_lite run $(EDITION)

# nbgrader's Validate button would pass a blank notebook, since the visible checks never raise.
lab: env
	$(PYTHON) -m jupyterlab.labextensions disable @jupyter/nbgrader:validate-assignment
	$(PYTHON) -m gcsa_lite lab $(EDITION)

# Files are handed out in order, so that the longest test, the whole course, starts at once.
test: env
	$(PYTHON) -m pytest -m "not slow" -n 2 --dist loadfile --no-loadscope-reorder

test-ddparser: env ddparser
	$(PYTHON) -m pytest tests/text/ddparser

# An emulation: Colab's Python and package versions, on this computer.
test-colab: env .venv-colab/installed
	$(PYTHON) -m pytest tests/colab

test-full: env ddparser
	$(PYTHON) -m pytest --ignore tests/colab

lint: env
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

MODEL ?= runs/bench/model

bench: env $(MODEL)/weights.safetensors
	$(PYTHON) -m benchmarks "$(MODEL)"

$(MODEL)/weights.safetensors: | env
	$(PYTHON) -m gcsa_lite train --data toxirewrite --out "$(MODEL)"

# As in `make notebook N=05`: renews one notebook's translation, and its committed outputs in both languages.
notebook: env
	$(if $(N),,$(error name the notebook, as in make notebook N=05))
	$(PYTHON) tools/renew_notebooks.py $(N)

# Renews all the outputs that are committed in notebooks/, and the sample's numbers.
notebooks: env
	$(PYTHON) tools/renew_notebooks.py

# Runs the whole reproduction, and fails if a verdict has turned into its opposite.
reproduce: env
	$(PYTHON) -m gcsa_lite run 09 12 --profile cpu
	$(PYTHON) tools/check_verdicts.py runs/cpu/results.csv

# Renews the committed numbers, and the tables and figures that the docs make from them.
results: env
	$(PYTHON) -m gcsa_lite run 09 12 --profile cpu
	cp runs/cpu/results.csv data/results/cpu.csv
	cp runs/cpu/run.json data/results/cpu.json
	$(PYTHON) -m benchmarks.few_shot
	$(PYTHON) tools/write_tables.py

# Renews the figures of the abuse detector, on which no verdict rests.
model-card: env
	$(PYTHON) -m benchmarks.abuse_detector
	$(PYTHON) tools/write_tables.py

data: env
	$(PYTHON) -m gcsa_lite fetch

env: .venv/installed

.venv/created:
ifeq ($(CONDA),)
	$(SYSTEM_PYTHON) -m venv .venv
else
	$(CONDA) env create --yes --prefix "$(CURDIR)/.venv" --file environment.yml
endif
	touch $@

# In a conda environment, the constraints would make pip replace conda's packages.
# Only Linux has bubblewrap, the sandbox of gcsa grade, so environment.yml cannot name it.
.venv/installed: .venv/created pyproject.toml constraints.txt
	$(if $(and $(wildcard .venv/conda-meta),$(CONDA),$(filter Linux,$(shell uname))),$(CONDA) install --yes --quiet --prefix "$(CURDIR)/.venv" --override-channels --channel conda-forge --freeze-installed bubblewrap)
	$(PYTHON) -m pip install $(if $(wildcard .venv/conda-meta),--quiet,--constraint constraints.txt) --editable ".[dev]"
	touch $@

ddparser: .venv-ddparser/installed

# LAC's build imports PaddlePaddle. The pathlib backport that PaddlePaddle brings would hide Python's own.
.venv-ddparser/installed:
	$(if $(CONDA),,$(error DDParser needs Python 3.8, so make ddparser needs micromamba, mamba or conda))
	$(CONDA) create --yes --prefix "$(CURDIR)/.venv-ddparser" --override-channels --channel conda-forge python=3.8 pip
	$(DDPARSER_PIP) install paddlepaddle==1.8.5 protobuf==3.20.3 numpy==1.19.5 six
	$(DDPARSER_PIP) install --no-build-isolation LAC==2.1.2
	$(DDPARSER_PIP) install --no-deps ddparser==0.1.2
	$(DDPARSER_PIP) uninstall --yes pathlib
	touch $@

.venv-colab/installed: tests/colab/packages.txt
	$(if $(CONDA),,$(error Colab has Python 3.13, so make test-colab needs micromamba, mamba or conda))
	$(CONDA) create --yes --prefix "$(CURDIR)/.venv-colab" --override-channels --channel conda-forge python=3.13 pip
	.venv-colab/bin/python -m pip install --quiet --requirement $<
	touch $@
