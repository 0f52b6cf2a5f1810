# `make test-fresh`; doc/building.md describes it.

.PHONY: test-fresh

test-fresh: export FRESH_TESTS = $(if $(filter command,$(origin TESTS)),$(TESTS))
test-fresh:
	@setup/dependencies install build blas run test fresh
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/shakedown
	@tests/run tests/fresh/packages.bats
	@tests/fresh/minimal-root
