# Each target sets up .venv itself. `make test EXTRAS=neural` also installs and tests that extra.
PYTHON ?= python3
DATA ?= $(firstword $(wildcard data ../shared/data) data)
CORES ?= all
BIN := .venv/bin
SOURCES := pyproject.toml CMakeLists.txt $(wildcard cpp/*.* cpp/simd/*.*)
comma := ,
space := $() $()
# The stamp of an install with these extras and those of EXTRAS.
with = .venv/installed-$(subst $(space),$(comma),$(sort $(1) $(subst $(comma), ,$(EXTRAS))))

.PHONY: demo test lint format bench slurm-test

demo: $(if $(EXTRAS),$(call with),.venv/installed)
	$(BIN)/qbe run --cores $(CORES) results/demo.tsv

test: $(call with,test)
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: $(call with,lint)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(filter cpp/%,$(SOURCES))
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

format: $(call with,lint)
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(filter cpp/%,$(SOURCES))
	$(BIN)/snakefmt Snakefile workflow
	$(BIN)/python tools/schema.py > workflow/schemas/config.schema.yaml

bench: $(call with,bench neural)
	$(BIN)/python -m benchmarks --data "$(DATA)" $(CASES)

slurm-test: $(call with,cluster)
	tests/cluster/slurm.sh

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: $(SOURCES) | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch "$@"

.venv/installed: $(SOURCES) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch "$@"
