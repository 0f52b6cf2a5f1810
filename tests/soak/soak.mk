.PHONY: soak

soak:
	@setup/dependencies install build blas run
	@$(MAKE) --no-print-directory $(JOBS) all
	@tests/soak/run
