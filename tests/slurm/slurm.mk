# The program and its job script under a real Slurm of one node. Needs root.

SLURM_TESTS ?= $(wildcard tests/slurm/*.bats)

.PHONY: test-slurm
test-slurm:
	@setup/dependencies install build blas run test slurm
	@$(MAKE) --no-print-directory $(JOBS) all
	@tests/slurm/cluster tests/run $(SLURM_TESTS)
