# Each target first creates .conda/ from environment.yml, if that is missing or out of date.
INSTALLER ?= $(shell for tool in micromamba mamba conda "$$MAMBA_EXE" "$$CONDA_EXE"; do command -v "$$tool" && break; done)
RUN = "$(INSTALLER)" run $(if $(filter conda,$(notdir $(INSTALLER))),--no-capture-output) --prefix "$(CURDIR)/.conda"
READY = .conda/.ready
# Without bytecode, every job's imports take three times as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: report test test-unit test-slow test-slurm lint benchmarks env lock

report: $(READY)
	$(RUN) snakemake $(ARGS)

test: $(READY)
	$(RUN) pytest -n auto --dist loadfile -m "not slow" $(ARGS)

test-unit: $(READY)
	$(RUN) pytest -n auto --dist loadfile tests/unit $(ARGS)

test-slow: $(READY)
	$(RUN) pytest -n auto --dist loadfile -m slow $(ARGS)

test-slurm: $(READY)
	$(RUN) .ci/with-slurm python .ci/check_slurm.py

lint: $(READY)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports --no-cache
	$(RUN) snakefmt --check Snakefile workflow/rules
	$(RUN) actionlint

benchmarks: $(READY)
	$(RUN) python -m benchmarks $(ARGS)

env: $(READY)

# Record the environment's Python packages, after a change to them.
lock: $(READY)
	$(RUN) pip list --format=freeze --exclude-editable --exclude pip --exclude wheel > requirements.lock

$(READY): environment.yml requirements.lock
	@test -n "$(INSTALLER)" || { \
	  echo "crossbayes needs micromamba, mamba or conda, and found none on PATH."; \
	  echo "Get micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; \
	  exit 1; }
	rm -rf .conda
	"$(INSTALLER)" env create --yes --quiet --prefix "$(CURDIR)/.conda" --file environment.yml
	$(RUN) pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
