# `make test-fresh` and `make test-bundle`; doc/internals/testing.md describes them.

.PHONY: test-fresh test-bundle

test-fresh: export FRESH_TESTS = $(if $(filter command,$(origin TESTS)),$(TESTS))
test-fresh:
	@setup/dependencies install build blas run test fresh
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/shakedown
	@tests/run tests/fresh/packages.bats
	@tests/fresh/minimal-root

test-bundle:
	@setup/dependencies install build blas run fresh
	@$(MAKE) --no-print-directory $(JOBS) bundle
	@tests/fresh/bare-host $(BUILD)/shakedown-bundle.tar.gz $(BARE_ROOT)
