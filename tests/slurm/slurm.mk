# The program and its job script under a real Slurm of one node, a file at a time. Needs root.

SLURM_TESTS ?= $(wildcard tests/slurm/*.bats)

.PHONY: test-slurm
test-slurm:
	@setup/dependencies install build blas run test slurm
	@$(MAKE) --no-print-directory $(JOBS) all
	@TEST_JOBS=1 tests/slurm/cluster tests/run $(SLURM_TESTS)
