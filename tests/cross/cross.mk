# Other processors and another compiler. Each gets a folder of its own, and allows no warning.

CROSS ?= aarch64 ppc64le

.PHONY: test-cross test-clang

# This machine's own program is what the others are compared with.
test-cross:
	@setup/dependencies install build blas run test cross
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/shakedown
	+@tests/cross/run $(CROSS)

test-clang:
	@setup/dependencies install lint
	@OMPI_CC=clang MPICH_CC=clang $(MAKE) --no-print-directory test BUILD=$(BUILD)/clang \
	    CFLAGS='$(CFLAGS) -Werror'
