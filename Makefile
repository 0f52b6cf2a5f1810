# Builds Shakedown. doc/reference/building.md describes the targets and the variables.

ifneq ($(filter 3.% 4.0 4.1,$(MAKE_VERSION)),)
$(error Too old: GNU make $(MAKE_VERSION) (4.2 or later is needed))
endif

ifdef SITE
include setup/Make.$(SITE)
endif

BUILD ?= build
MPICC ?= mpicc
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
BLAS_LIBRARY ?= libopenblas.so.0
NVCC ?= nvcc
export BUILD PKG_CONFIG PKG_CONFIG_PATH BLAS_LIBRARY

ifneq ($(words $(BUILD) $(filter / $(CURDIR),$(abspath $(BUILD))) $(filter . ./,$(BUILD))),1)
$(error BUILD must name a folder of its own, without spaces)
endif

# The redirection makes make 4.2 start a shell, where it would look for a program named `command`.
path_of = $(shell command -v $(1) 2>/dev/null)

# ---- MPI ----

# The launcher lies beside the wrapper and has its suffix, as mpicc.mpich has mpirun.mpich.
MPI_WRAPPER := $(firstword $(foreach word,$(MPICC),$(if $(filter mpi%,$(notdir $(word))),$(word))))
MPI_LAUNCHER := $(patsubst ./mpirun%,mpirun%,$(dir $(MPI_WRAPPER))mpirun$(suffix $(MPI_WRAPPER)))
MPIRUN ?= $(if $(call path_of,$(MPI_LAUNCHER)),$(MPI_LAUNCHER),mpirun)
MPIRUN := $(MPIRUN)

# A wrapper may name a compiler that is not installed, as conda's do. It then gets $(CC).
compiles = $(shell $(1) -E -x c /dev/null >/dev/null 2>&1 && echo yes)
MPICC_AROUND_CC := env OMPI_CC=$(CC) MPICH_CC=$(CC) $(MPICC)
ifeq ($(call compiles,$(MPICC)),)
override MPICC := $(if $(call compiles,$(MPICC_AROUND_CC)),$(MPICC_AROUND_CC),$(MPICC))
endif
export MPICC MPIRUN

MPI_COMMAND := $(shell $(MPICC) -show 2>/dev/null)

# ---- Flags ----

include setup/compiler.mk

# Silent, because setup/dependencies is what names a missing package.
package = $(shell PKG_CONFIG_PATH='$(PKG_CONFIG_PATH)' $(PKG_CONFIG) $(1) 2>/dev/null)

# pkg-config gives -L only for directories that the loader does not search by itself.
comma := ,
as_run_path = $(patsubst -L%,-Wl$(comma)-rpath$(comma)%,$(filter -L%,$(1)))
run_path = $(call as_run_path,$(call package,--libs-only-L $(1)))

# Some wrappers, such as conda's MPICH, link to a library that the loader would not find.
MPI_RUN_PATH := $(call as_run_path,$(filter-out -L/usr/lib%,$(MPI_COMMAND)))

SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -DBLAS_LIBRARY=\"$(BLAS_LIBRARY)\" -Wall -Wextra -fopenmp \
    -Iinclude $(call package,--cflags hwloc jansson) $(CPPFLAGS)
# cmocka 2 deprecates names whose successors cmocka 1 lacks.
TEST_FLAGS := -Itests/support -Wno-deprecated-declarations $(call package,--cflags cmocka)
# The build id decides whose x is compared, and who may read a checkpoint.
LINK_FLAGS := -fopenmp -Wl,-z,now -Wl,--enable-new-dtags -Wl,--build-id \
    $(call run_path,openblas) $(call run_path,hwloc jansson) $(MPI_RUN_PATH) $(LDFLAGS) $(FINAL_FLAGS)
LIBRARIES := $(call package,--libs hwloc jansson) -ldl -lm $(LDLIBS)

# Zydis, for --isa-audit, is used if it is there; ZYDIS= leaves it out. It has no pkg-config file.
ZYDIS ?= $(shell echo | $(MPICC) $(CPPFLAGS) -include Zydis/Zydis.h -E -x c - \
    2>/dev/null | grep -q ZydisDecoderDecodeFull && echo -lZydis)
ZYDIS := $(ZYDIS)
FLAGS_src/isa/audit_scan.c := $(if $(ZYDIS),-DHAVE_ZYDIS)
FLAGS_tests/unit/test_audit.c := $(FLAGS_src/isa/audit_scan.c)
LIBRARIES += $(ZYDIS)

# Everything else is compiled for the baseline processor.
X86_KERNELS := src/kernel/sse42.c src/kernel/avx.c src/kernel/avx2.c src/kernel/avx512.c \
    src/kernel/avx512_bf16.c
FLAGS_src/kernel/sse42.c := -msse4.2
FLAGS_src/kernel/avx.c := -mavx $(WHOLE_VECTORS)
FLAGS_src/kernel/avx2.c := -mavx2 -mfma $(WHOLE_VECTORS)
FLAGS_src/kernel/avx512.c := -mavx512f -mfma
FLAGS_src/kernel/avx512_bf16.c := -mavx512f -mfma

flags_for = $(SOURCE_FLAGS) $(FLAGS_$(1)) $(if $(filter tests/%,$(1)),$(TEST_FLAGS))
compile = $(MPICC) $(call flags_for,$<) $(CFLAGS) $(FINAL_FLAGS) $(BELOW_O2)

# ---- CUDA ----

NVCC_PATH := $(if $(NVCC),$(call path_of,$(firstword $(NVCC))))

# $(shell) does not see the variables of make's command line.
TOOLKIT_VARIABLES := NVCC MPICC CUDA_HOME CUDA_ARCHITECTURES CUDA_CPPFLAGS CUDA_LDFLAGS \
    NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS NVCC_CCBIN
assignment = $(if $(filter undefined,$(origin $(1))),,$(1)='$(subst ','\'',$($(1)))')

ifeq ($(NVCC_PATH),)
TOOLKIT := there is no $(or $(firstword $(NVCC)),nvcc). NVCC=PATH names one
else ifneq ($(filter-out clean dist uninstall,$(or $(MAKECMDGOALS),all)),)
TOOLKIT := $(shell $(foreach name,$(TOOLKIT_VARIABLES),$(call assignment,$(name))) \
    setup/find-cuda $(BUILD)/settings)
endif

# Trouble with CUDA fails the build only if the user chose an nvcc or allows no warning, and then
# only after the program is built.
INSISTS_ON_CUDA := $(and $(NVCC_PATH),$(filter-out nvcc,$(NVCC))$(filter-out file,$(origin NVCC))$\
    $(filter -Werror,$(CFLAGS)))
cuda_trouble = echo "Built without $(1)." $(if $(INSISTS_ON_CUDA),>&2; \
    echo "The program for CPUs is ready. NVCC= builds it alone." >&2; exit 1)

# ---- Files ----

SOURCES := $(filter-out src/backend/cuda/%,$(wildcard src/*/*.c src/*/*/*.c src/*/*/*/*.c))
ifeq ($(call macro,x86),)
SOURCES := $(filter-out $(X86_KERNELS),$(SOURCES))
endif
ifeq ($(call macro,arm),)
SOURCES := $(filter-out src/kernel/neon.c,$(SOURCES))
endif

# These are compiled with float for a scalar, into FILE.fp32.o; see include/base/scalar.h.
FP32_ONLY := src/kernel/avx512_bf16.c src/mxp/solve.c
ONCE := src/kernel/ieee.c src/backend/cpu/checksum.c src/backend/cpu/row_blocks.c src/lu/norms.c \
    src/lu/guard/%
TWICE := $(filter-out $(ONCE) $(FP32_ONLY), \
    $(filter src/kernel/% src/backend/cpu/% src/lu/%,$(SOURCES))) src/comm/sum.c \
    $(addprefix src/backend/,select.c blas/blas.c blas/calls.c gpu/table.c) \
    $(addprefix src/trial/,digest.c live.c peak.c preview.c sample.c self_test.c system.c trial.c \
        verify.c)
FP32_SOURCES := $(filter $(TWICE) $(FP32_ONLY),$(SOURCES))
SOURCES := $(filter-out $(FP32_ONLY),$(SOURCES))
$(foreach source,$(FP32_ONLY),$(eval FLAGS_$(source) += -DSINGLE_PRECISION))

SUPPORT_SOURCES := $(wildcard tests/support/*.c)
TEST_SOURCES := $(wildcard tests/unit/test_*.c tests/mpi/test_*.c)
ALL_SOURCES := $(wildcard src/main.c) $(SOURCES) $(SUPPORT_SOURCES) $(TEST_SOURCES)

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
fp32_objects = $(patsubst %.c,$(BUILD)/%.fp32.o,$(1))
TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(BUILD)/%)
TESTS ?= $(call bats_files,$(LONGEST)) $(TEST_PROGRAMS) $(OTHER_CLI_TESTS)

# ---- Commands ----

.PHONY: all test-programs run test test-all lint check-format check-layers shellcheck tidy clean FORCE
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:

all: export WHY_NO_CUDA = $(TOOLKIT)
all: $(BUILD)/shakedown $(BUILD)/xhpl
	@setup/dependencies check blas || echo "Until it is there, only --backend native can run."
	@$(report_flags)
	@$(report_cuda)

test-programs: $(TEST_PROGRAMS)

ifneq ($(filter usable=%,$(firstword $(TOOLKIT))),)
include src/backend/cuda/module.mk
else
# The program would load the module of an earlier build.
report_cuda = rm -f $(BUILD)/shakedown-cuda.so; $(call cuda_trouble,--backend cuda: $$WHY_NO_CUDA)
endif

# These two build in a second make, which sees what has just been installed.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

run:
	@setup/dependencies install build blas run audit
	@$(MAKE) --no-print-directory $(JOBS) all
	@run/quick-solve

test:
	@setup/dependencies install build blas run test
	@$(MAKE) --no-print-directory $(JOBS) all test-programs
	@tests/run $(TESTS)

# Its pass is recorded, so it must be whole: without nvcc, for one, the skips fail it.
test-all: export TEST_ALLOWED_SKIPS += .ci/allowed-skips
test-all:
	$(if $(filter-out file,$(origin TESTS))$(CHANGED),$(error test-all takes neither TESTS nor CHANGED))
	@setup/dependencies install build blas run test lint
	@$(MAKE) --no-print-directory $(JOBS) --keep-going lint
	@$(MAKE) --no-print-directory test ALL=1
	@$(MAKE) --no-print-directory test-threads
	@$(MAKE) --no-print-directory test-replay
	@.ci/unchanged --record

# With CHANGED=1, these leave out what `make test-all` has already checked; see .ci/unchanged.
unless_unchanged = $(if $(CHANGED),.ci/unchanged $(1) ||)
SCRIPTS = $(sort $(shell grep -rlE '^.!.*\b(sh|bash|bats)$$' .ci setup run tests; \
    find setup run tests -name '*.bash' -o -name '*.nhc'))

lint: check-format check-layers shellcheck tidy

check-layers:
	.ci/check-layers

check-format:
	clang-format --dry-run --Werror $$(find include src tests run -name '*.[ch]' -o -name '*.cu')

# A script is checked together with the helpers that it sources.
shellcheck:
	@printf '%s\n' $(SCRIPTS) | while read -r script; do \
	    $(call unless_unchanged,$$script '*.bash') echo $$script; done | \
	    xargs --no-run-if-empty --max-args=8 --max-procs=$$(nproc) shellcheck --external-sources

# The tests build the sources in tests/data themselves, with macros such as these.
FLAGS_tests/data/faulty_host.c := -DBAD='"h"' -DROOT='"/"' -DDAMAGE -DMEMORY -DDGEMM=1
FLAGS_tests/data/faulty_rounds.c := -DBAD='"h"'
tidy: $(addprefix tidy/,$(ALL_SOURCES) $(filter $(FP32_ONLY),$(FP32_SOURCES)) $(wildcard tests/data/*.c))

with_headers = $(1) $(filter-out /% %: \,$(shell $(MPICC) $(call flags_for,$(1)) -MM -MG $(1)))

# At its usual limit, the analyser takes several times as long.
tidy/%: FORCE
	$(if $(CHANGED),$(call unless_unchanged,'*.clang-tidy' $(call with_headers,$*))) \
	clang-tidy --quiet $* -- $(call flags_for,$*) -Xclang -analyzer-config -Xclang max-nodes=25000 \
	    $(patsubst -I%,-isystem %,$(call package,--cflags-only-I mpi-c))

clean:
	rm -rf $(addprefix $(BUILD)/,src module tests run settings libshakedown.a shakedown xhpl \
	    shakedown-cuda.so bench-dgesv cusolver-solve gpu-probe sanitized strict clang cross fuzz \
	    old fast-math icx $(MPIS) $(CUDAS:%=cuda-%))

# ---- Rules ----

# Rewritten only when it differs, so that a new compiler, new flags or a removed source rebuild
# everything.
$(BUILD)/settings: export SETTINGS = $(MPICC) $(COMPILER_VERSION) $(SOURCE_FLAGS) $(CFLAGS) \
    $(LINK_FLAGS) $(LIBRARIES) $(GPU_SETTINGS) \
    $(foreach source,$(SOURCES) $(FP32_SOURCES),$(source) $(FLAGS_$(source)))
$(BUILD)/settings: FORCE
	@setup/dependencies check build
	@mkdir -p $(@D)
	@printf '%s\n' "$$SETTINGS" | cmp -s - $@ || printf '%s\n' "$$SETTINGS" >$@

$(BUILD)/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile) -MMD -MP -c $< -o $@

$(BUILD)/%.fp32.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile) -DSINGLE_PRECISION -MMD -MP -c $< -o $@

# Appended, not inserted: folders have files of the same name.
$(BUILD)/libshakedown.a: $(call objects,$(SOURCES)) $(call fp32_objects,$(FP32_SOURCES))
	@rm -f $@
	$(AR) qcs $@ $^

# This too is rewritten only when it differs.
BUILD_RECORD := $(BUILD)/src/this_build
$(BUILD_RECORD).c: export BUILD_COMPILER = $(COMPILER_VERSION)
$(BUILD_RECORD).c: export BUILD_FLAGS = $(if $(CPPFLAGS),$(CPPFLAGS) )$(if $(CFLAGS),$(CFLAGS) )$\
    $(if $(LDFLAGS),$(LDFLAGS) )$(strip $(FINAL_FLAGS))
$(BUILD_RECORD).c: FORCE | $(BUILD)/settings
	@mkdir -p $(@D)
	@setup/build-record >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD_RECORD).o: $(BUILD_RECORD).c include/output/build.h $(BUILD)/settings
	$(compile) -c $< -o $@

# The linker's own build id would cover the commit, and a commit that changed no code would then
# make every checkpoint unreadable. This one covers the settings and every other object.
$(BUILD)/shakedown: $(BUILD)/src/main.o $(BUILD)/libshakedown.a $(BUILD_RECORD).o
	$(MPICC) $(CFLAGS) $(LINK_FLAGS) $^ $(LIBRARIES) -o $@ -Wl,--build-id=0x$$( \
	    { cat $(BUILD)/settings $<; $(AR) p $(BUILD)/libshakedown.a; } | sha1sum | cut -c -40)

$(BUILD)/xhpl: $(BUILD)/shakedown
	ln -sf shakedown $@

# The MPI tests compare with LAPACK. The program itself loads OpenBLAS only when it needs it.
$(BUILD)/tests/mpi/%: TEST_PACKAGES := openblas
link_test = $(MPICC) $(CFLAGS) $(LINK_FLAGS) $(SIMULATION_FLAGS) $(call run_path,cmocka) \
    $(filter %.o,$^) $(filter %.a,$^) $(call package,--libs cmocka $(TEST_PACKAGES)) $(LIBRARIES) -o $@
$(TEST_PROGRAMS): %: %.o $(call objects,$(SUPPORT_SOURCES)) $(BUILD)/libshakedown.a
	$(link_test)

-include $(patsubst %.o,%.d,$(call objects,$(ALL_SOURCES)) $(call fp32_objects,$(FP32_SOURCES)))
include $(filter-out setup/compiler.mk,$(wildcard run/*.mk setup/*.mk tests/*/*.mk))
