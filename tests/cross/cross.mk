# Other processors and another compiler. Each gets a folder of its own, and allows no warning.

CROSS ?= aarch64 ppc64le

.PHONY: test-cross test-neon-loops test-clang

# This machine's own program is what the others are compared with.
test-cross:
	@setup/dependencies install build blas run test cross
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/shakedown
	+@tests/cross/run $(CROSS)

# It needs no libraries for Arm, and takes seconds.
NEON_CC_gcc := aarch64-linux-gnu-gcc
NEON_CC_clang := clang --target=aarch64-linux-gnu
NEON_OBJECTS := $(addprefix $(BUILD)/cross/neon-loops/,gcc.o gcc.fp32.o clang.o clang.fp32.o)

$(NEON_OBJECTS): $(BUILD)/cross/neon-loops/%.o: src/kernel/neon.c FORCE
	@mkdir -p $(@D)
	$(NEON_CC_$(basename $*)) $(if $(suffix $*),-DSINGLE_PRECISION) -std=c11 -D_GNU_SOURCE \
	    -Wall -Wextra -fopenmp-simd -Iinclude $(CFLAGS) -Werror -c $< -o $@

test-neon-loops:
	@setup/dependencies install neon_loops
	@$(MAKE) --no-print-directory --silent $(JOBS) $(NEON_OBJECTS)
	@tests/cross/neon-loops $(NEON_OBJECTS)

test-clang:
	@setup/dependencies install lint
	@OMPI_CC=clang MPICH_CC=clang $(MAKE) --no-print-directory test BUILD=$(BUILD)/clang \
	    CFLAGS='$(CFLAGS) -Werror'

# ---- Compilers and flags that would drop the tests for NaN ----

.PHONY: test-fast-math test-icx

# $(call tests_in,BUILD,MORE): TESTS if the user gave it, or else a quick set for another build.
tests_in = $(if $(filter command,$(origin TESTS)),$(TESTS),$(2) \
    $(addprefix $(1)/,$(basename $(wildcard tests/unit/test_*.c tests/mpi/test_failures.c))) \
    $(call bats_files,builds report results))

test-fast-math:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/fast-math \
	    CFLAGS='-Ofast -flto=auto -ffat-lto-objects' TESTS='$(call tests_in,$(BUILD)/fast-math)'

# This release drops them by default.
ICX_ENVIRONMENT ?= $(BUILD)/conda/icx

$(ICX_ENVIRONMENT)/bin/icx:
	$(CONDA) create --yes --quiet --prefix "$(abspath $(ICX_ENVIRONMENT))" --override-channels \
	    --channel conda-forge dpcpp_impl_linux-64=2022.2.0

test-icx: $(ICX_ENVIRONMENT)/bin/icx
	@OMPI_CC=$(abspath $<) MPICH_CC=$(abspath $<) $(MAKE) --no-print-directory test \
	    BUILD=$(BUILD)/icx NVCC= CPPFLAGS='-idirafter $(ICX_ENVIRONMENT)/include' \
	    LDFLAGS='-L$(ICX_ENVIRONMENT)/lib -Wl,-rpath,$(abspath $(ICX_ENVIRONMENT))/lib' \
	    TESTS='$(call tests_in,$(BUILD)/icx)'

# ---- For tests/cli/builds.bats: the program with a kernel that is not optimised ----

UNOPTIMISED := $(BUILD)/tests/unoptimised

NARROWEST_KERNEL := $(if $(call macro,x86),sse42)$(if $(call macro,arm),neon)

test-programs: $(if $(NARROWEST_KERNEL),$(UNOPTIMISED)/shakedown)

$(UNOPTIMISED)/kernel.o: src/kernel/$(NARROWEST_KERNEL).c $(BUILD)/src/kernel/$(NARROWEST_KERNEL).o
	@mkdir -p $(@D)
	$(compile) -O0 -c $< -o $@

$(UNOPTIMISED)/shakedown: $(BUILD)/src/main.o $(UNOPTIMISED)/kernel.o $(BUILD)/libshakedown.a
	$(MPICC) $(CFLAGS) $(LINK_FLAGS) $^ $(LIBRARIES) -o $@
