# Each target sets up what it needs. What is stale, and so rebuilt, is decided by `fpnet run`.
#
#   make [DATA=folder] [OUTSIDE=folder] [TARGET=zcu102] [DEADLINE=16us] [RUN=runs/default]
#
# docs/commands.md lists every target and variable.

# A setting such as SEED=1 becomes the option --seed=1 of `fpnet run`.
SETTINGS := DATA OUTSIDE CHANNEL PRESET NETWORK INPUT SPLIT BITS SEED SCHEDULE STREAMS BEAMFORMER STATION \
	SHAPE AXES TARGET DEADLINE BUDGET CLOCK WEIGHTS PREFIX FRAMES VIVADO
OTHER_VARIABLES := RUN LATER PYTHON BIN FPNET_DATA OMP_NUM_THREADS XDG_CACHE_HOME PIP_EXTRA_INDEX_URL

# Only the command line counts: a SEED that the shell happens to export must not train a new model.
GIVEN := $(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(name)))
UNKNOWN := $(filter-out $(SETTINGS) $(OTHER_VARIABLES),$(GIVEN))
ifneq ($(UNKNOWN),)
$(error Unknown variable $(UNKNOWN). Choose from RUN $(SETTINGS))
endif

# Values reach fpnet through the environment, so that neither make nor the shell reads a path as code.
$(foreach name,$(GIVEN),$(eval override export $(name) := $$(value $(name))))
lower = $(shell echo $1 | tr A-Z a-z)
option = $(if $(filter $1,$(GIVEN)),$(if $($1),--$(call lower,$1)="$$$1"))
ARGUMENTS := --out="$$RUN" $(foreach name,$(SETTINGS),$(call option,$(name)))

export RUN := runs/default
# cocotb, ONNX Runtime and h5py have no build for a newer Python.
PYTHON_VERSION := $(file < .python-version)
PYTHON := $(shell command -v python$(PYTHON_VERSION) || echo python3)
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadgroup
PACKAGES := base wifi model quant hls_export hw flow bench cli

GOALS := train export sweep finn verify latency synth folder bitstream
.PHONY: all setup $(GOALS) rtl program regress bench peers experiments lint test
.NOTPARALLEL:

all: verify

$(GOALS): setup
	@$(BIN)/fpnet run $(ARGUMENTS) --until $@

rtl: setup
	@$(BIN)/fpnet run $(ARGUMENTS) --until compile

program: bitstream
	@$(BIN)/fpnet program $(call option,VIVADO) -- "$$RUN"

# The run's RTL as it stands, edits included, and then the compiler: random networks and injected faults.
regress: export
	@$(BIN)/fpnet regress -- "$$RUN"
	$(PYTEST) -m regress --junitxml="$$RUN/regress/compiler.xml"

bench: peers experiments

peers: export .venv/installed-peers
	@$(BIN)/fpnet bench peers -- "$$RUN"

experiments: verify
	@$(BIN)/fpnet bench experiments --run="$$RUN" --out="$$RUN/experiments" $(call option,LATER)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p .types/fpnet && for package in $(PACKAGES); do ln -sfn ../../$$package .types/fpnet/$$package; done
	$(BIN)/mypy -p fpnet

# Verilator's lint is among the tests, where it sees the RTL with real parameters.
test: lint
	$(PYTEST)

setup: .venv/installed
	@$(BIN)/python -m fpnet.hw.tools

# finn-plus pins a Brevitas that fails on this torch, so the lock goes in without dependency checks. Torch goes
# first and with its own: where pip picks a CUDA build, that needs its libraries.
.venv/installed: requirements.lock pyproject.toml .python-version
	@$(PYTHON) -c 'import sys; sys.exit(not sys.version.startswith("$(PYTHON_VERSION).") and "fpnet needs Python $(PYTHON_VERSION). Install it, or name it with PYTHON=.")'
	@command -v c++ >/dev/null || { echo "fpnet needs a C++ compiler, as c++ on PATH." >&2; exit 1; }
	@test ! -d .venv || test -d .venv/lib/python$(PYTHON_VERSION) || { echo ".venv is of another Python. Delete it, and run make again." >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock torch
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

.venv/installed-peers: requirements-peers.lock .venv/installed
	$(BIN)/python -m pip install --quiet --no-deps --requirement $<
	@touch $@
