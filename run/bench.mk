# `make bench` and `make gpu-check`; doc/reference/performance.md and doc/reference/gpu-check.md describe them.

.PHONY: bench gpu-check

bench:
	@setup/dependencies install build blas run bench
	@$(MAKE) --no-print-directory $(JOBS) all $(BUILD)/bench-dgesv
	@run/bench $(CASES)

$(BUILD)/bench-dgesv: $(BUILD)/run/bench-dgesv.o $(BUILD)/libshakedown.a
	$(MPICC) $(CFLAGS) $(LINK_FLAGS) $^ $(LIBRARIES) -o $@

test-programs: $(BUILD)/bench-dgesv

tidy: tidy/run/bench-dgesv.c

# A host with a GPU often has no network, so this installs only what the check cannot do without.
gpu-check:
	@setup/dependencies install build run
	@$(MAKE) --no-print-directory $(JOBS) all
	@run/gpu-check $(STEPS)
