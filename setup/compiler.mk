# What depends on the compiler, and on the user's flags for it.

# $(call macro,NAME) is the value of one of these macros, or empty if the compiler lacks it.
MACROS := $(shell echo x86=__x86_64__ arm=__aarch64__ gnu=__GNUC__ clang=__clang__ \
    icx=__INTEL_LLVM_COMPILER icc=__INTEL_COMPILER nvc=__NVCOMPILER fast=__FAST_MATH__ \
    finite=__FINITE_MATH_ONLY__ | \
    $(MPICC) $(CPPFLAGS) $(CFLAGS) -E -P -x c - 2>/dev/null)
macro = $(filter-out __% 0,$(patsubst $(1)=%,%,$(filter $(1)=%,$(MACROS))))

# Each of these also defines the macros of some that follow it.
COMPILER := $(firstword $(foreach name,nvc icc icx clang gnu,$(if $(call macro,$(name)),$(name))))
COMPILER_VERSION = $(shell $(MPICC) --version 2>/dev/null | grep -m 1 .)
is_gcc = $(and $(filter gnu,$(COMPILER)),$(filter $(1),$(call macro,gnu)))

# ---- Arithmetic ----

# The check of a solution and every unknown figure depend on NaN. So these come after the user's
# flags, and src/kernel/ieee.c refuses to compile if they did not take effect.
FINAL_FLAGS_gnu := -fno-fast-math \
    $(if $(call is_gcc,7 8 9),--param=allow-store-data-races=0,-fno-allow-store-data-races)
FINAL_FLAGS_clang := -fno-fast-math \
    -Wno-unknown-warning-option -Wno-overriding-t-option -Wno-overriding-option
# Intel's own memcpy and libm would choose their instructions whatever --isa says, and its math.h
# needs that libm. icx 2022 assumes that strtod leaves errno alone, and would accept 1e999.
FINAL_FLAGS_icx := $(FINAL_FLAGS_clang) -no-intel-lib=libirc,libimf,libsvml \
    -D__PURE_SYS_C99_HEADERS__ -fno-builtin-strtod -Wno-recommended-option
FINAL_FLAGS_icc := -fp-model precise
FINAL_FLAGS_nvc := -Kieee
FINAL_FLAGS := $(FINAL_FLAGS_$(COMPILER))

# These warn of members that are left out on purpose, if an initialiser holds a compound literal.
FINAL_FLAGS += $(if $(call is_gcc,8 9 10),-Wno-missing-field-initializers)

# Nothing calls it, so with -flto its code would never be generated.
$(BUILD)/src/kernel/ieee.o: private FINAL_FLAGS += $(if $(filter gnu clang icx,$(COMPILER)),-fno-lto)

# Tests that use --wrap are linked without LTO where the objects allow that, since it hides calls.
WRAP_FLAGS := $(if $(filter -ffat-lto-objects,$(CFLAGS)),-fno-lto)

empty :=
USERS_FLAGS := $(subst -fp-model $(empty),-fp-model=,$(MPICC) $(MPI_COMMAND) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS))
UNDONE_FLAGS := $(sort $(filter -Ofast -fast -ffast-math -ffinite-math-only -fassociative-math \
    -funsafe-math-optimizations -freciprocal-math -fapprox-func -fno-honor-% -fno-signed-zeros \
    -fno-trapping-math -fno-math-errno -fallow-store-data-races %allow-store-data-races=1 \
    -fp-model=fast% -ffp-model=fast -ffp-model=aggressive -Knoieee \
    $(if $(call macro,clang),-ffp-contract=fast),$(USERS_FLAGS)))
UNDONE := $(or $(UNDONE_FLAGS),$(if $(call macro,fast)$(call macro,finite),this compiler's default))

# ---- Speed ----

# GCC before 11 loads and stores each vector of AVX in two halves.
WHOLE_VECTORS := $(if $(call is_gcc,8 9 10),-mno-avx256-split-unaligned-load \
    -mno-avx256-split-unaligned-store)

# For src/kernel/peak_routine.h. It is expanded late, because some targets add to CFLAGS.
BELOW_O2 = $(if $(filter -O -O1 -Og,$(lastword $(filter -O%,$(MPI_COMMAND) $(MPICC) $(CPPFLAGS) $(CFLAGS)))),-DBELOW_O2)

report_flags = $(if $(UNDONE),echo "Built with IEEE arithmetic in spite of $(UNDONE): the checks \
    depend on it.")
