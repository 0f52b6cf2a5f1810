# The cuda module, and the same source on the simulated runtime of tests/gpu. Both need nvcc.

# What setup/find-cuda found.
toolkit = $(patsubst $(1)=%,%,$(filter $(1)=%,$(TOOLKIT)))
CUDA_ARCHITECTURES ?= $(call toolkit,arch)
CUDA_CPPFLAGS ?= $(call toolkit,cpp)
CUDA_LDFLAGS ?= $(call toolkit,ld)

# From CUDA 12.8 on, code for the V100 draws a warning.
run_nvcc = $(call toolkit,nvcc) $(wordlist 2,$(words $(NVCC)),$(NVCC)) -Wno-deprecated-gpu-targets

MODULE := shakedown-cuda.so
MODULE_SOURCES := $(wildcard src/backend/cuda/*.c)
# The others are compiled once for each scalar, as is kernel.cu.
UNTYPED_MODULE_SOURCES := $(addprefix src/backend/cuda/,$(addsuffix .c, \
    context memory module sensors slots stage status timer wait))
TYPED_MODULE_SOURCES := $(filter-out $(UNTYPED_MODULE_SOURCES),$(MODULE_SOURCES))
TYPED_SIMULATION_SOURCES := $(addprefix tests/gpu/,cublas_routines.c kernel.c leaf.c)
SIMULATION_SOURCES := $(filter-out %/nvml.c,$(wildcard tests/gpu/*.c))
SIMULATION_OBJECTS := $(call objects,$(SIMULATION_SOURCES)) \
    $(call fp32_objects,$(TYPED_SIMULATION_SOURCES))
GPU_TOOL_SOURCES := $(wildcard run/cusolver-solve.c run/gpu-probe/*.c)
GPU_TOOLS := $(basename $(notdir $(wildcard run/cusolver-solve.c run/gpu-probe)))
ALL_SOURCES += $(MODULE_SOURCES) $(wildcard tests/gpu/*.c) $(GPU_TOOL_SOURCES)
GPU_SETTINGS = $(firstword $(TOOLKIT)) $(CUDA_ARCHITECTURES) $(MODULE_SOURCES)

# The program's own sources do not see the toolkit's headers.
$(foreach source,$(MODULE_SOURCES) $(GPU_TOOL_SOURCES),$(eval FLAGS_$(source) += $$(CUDA_CPPFLAGS)))
TEST_FLAGS += $(CUDA_CPPFLAGS) -DSIMULATED_GPU

# A module shares no symbol with the program, so it has its own copy of what it needs.
module_objects = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(MODULE_SOURCES) src/base/clock.c src/base/error.c \
    src/base/text.c src/backend/gpu/figures.c src/backend/gpu/nvml_calls.c) \
    $(TYPED_MODULE_SOURCES:%.c=$(BUILD)/$(1)/%.fp32.o)
KERNEL_OBJECTS := $(BUILD)/module/kernel.o $(BUILD)/module/kernel.fp32.o
compile_module = $(compile) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

# On the way to `all`, a failure here does not stop make. It leaves no file, which `all` reports.
all: or_go_on = || rm -f $@
all: $(addprefix $(BUILD)/,$(MODULE) $(GPU_TOOLS))
report_cuda = for file in $(MODULE) $(GPU_TOOLS); do [ -f $(BUILD)/$$file ] || { \
    [ $$file != $(MODULE) ] || file="--backend cuda"; \
    $(call cuda_trouble,$$file: it did not compile or link; the errors are above); break; }; done

$(BUILD)/module/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile_module) $(or_go_on)

$(BUILD)/module/%.fp32.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile_module) -DSINGLE_PRECISION $(or_go_on)

$(KERNEL_OBJECTS): src/backend/cuda/kernel.cu $(BUILD)/settings
	@mkdir -p $(@D)
	$(run_nvcc) -O3 -lineinfo $(CUDA_ARCHITECTURES) -Iinclude -Xcompiler -fPIC,-fvisibility=hidden \
	    $(if $(filter %.fp32.o,$@),-DSINGLE_PRECISION) \
	    $(if $(filter -Werror,$(CFLAGS)),-Werror all-warnings) -MMD -MP -c $< -o $@ $(or_go_on)

$(BUILD)/$(MODULE): $(call module_objects,module) $(KERNEL_OBJECTS)
	$(run_nvcc) -shared $(CUDA_ARCHITECTURES) $(CUDA_LDFLAGS) -Xlinker --enable-new-dtags,--no-undefined \
	    $^ -lcublas -lcusolver -ldl -lpthread -lm -o $@ $(or_go_on)

# The stand-alone programs of `make gpu-check`.
$(call objects,$(GPU_TOOL_SOURCES)): $(BUILD)/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile) -MMD -MP -c $< -o $@ $(or_go_on)

$(foreach tool,$(GPU_TOOLS),$(eval $(BUILD)/$(tool) $(BUILD)/tests/mpi/$(tool): \
    $(call objects,$(filter run/$(tool)%,$(GPU_TOOL_SOURCES)))))

$(GPU_TOOLS:%=$(BUILD)/%): $(BUILD)/libshakedown.a
	$(MPICC) $(CFLAGS) $(LINK_FLAGS) $(CUDA_LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) \
	    -lcublas -lcusolver -lcudart $(LIBRARIES) -o $@ $(or_go_on)

# ---- The simulation ----

# The test programs hold the runtime, so the real program cannot load this module. They find it
# beside themselves. Nothing is inlined, so that each wait in the source is one place in the code.
SIMULATED := $(BUILD)/tests/mpi
SIMULATING_PROGRAMS := $(filter $(SIMULATED)/%,$(TEST_PROGRAMS)) \
    $(addprefix $(SIMULATED)/,shakedown $(GPU_TOOLS))

test-programs: $(SIMULATING_PROGRAMS)
$(SIMULATING_PROGRAMS): $(SIMULATION_OBJECTS) | $(SIMULATED)/$(MODULE)
$(SIMULATING_PROGRAMS): private SIMULATION_FLAGS := $(WRAP_FLAGS) -rdynamic -Wl,-rpath,'$$ORIGIN' \
    -Wl,--wrap=trial_run,--wrap=MPI_Isend,--wrap=MPI_Irecv,--wrap=MPI_Test \
    -Wl,--wrap=trial_sample,--wrap=direct_transfer_slowdown

$(SIMULATED)/shakedown: $(BUILD)/src/main.o $(BUILD)/libshakedown.a
	$(link_test)

$(GPU_TOOLS:%=$(SIMULATED)/%): $(BUILD)/libshakedown.a
	$(link_test)

$(BUILD)/tests/module/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile_module) -fno-inline -DPEAK_SIDE=64

$(BUILD)/tests/module/%.fp32.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile_module) -fno-inline -DPEAK_SIDE=64 -DSINGLE_PRECISION

$(SIMULATED)/$(MODULE): $(call module_objects,tests/module) | $(SIMULATED)/libcuda.so.1
	$(MPICC) -shared $^ -Wl,-rpath,'$$ORIGIN' -ldl -lpthread -lm -o $@

# Any library will do for the driver, which is only looked for.
$(SIMULATED)/libcuda.so.1: $(SIMULATED)/libnvidia-ml.so.1
	cp $< $@

$(SIMULATED)/libnvidia-ml.so.1: tests/gpu/nvml.c tests/gpu/simulation.h \
    src/backend/gpu/nvml_calls.h $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile) -fPIC -shared $< -o $@

-include $(patsubst %.o,%.d,$(call module_objects,module) $(call module_objects,tests/module) \
    $(KERNEL_OBJECTS) $(call fp32_objects,$(TYPED_SIMULATION_SOURCES)))
