# The cuda module, and the same source on the simulated runtime of tests/gpu. Both need nvcc.

CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(realpath $(NVCC_PATH)))
CUDA_ARCHITECTURES ?= -gencode=arch=compute_80,code=sm_80 \
    -gencode=arch=compute_90,code=[sm_90,compute_90]
CUDA_CPPFLAGS ?= -isystem $(CUDA_HOME)/include
CUDA_LDFLAGS ?= -L$(CUDA_HOME)/lib64 -Xlinker -rpath=$(CUDA_HOME)/lib64

MODULE := shakedown-cuda.so
MODULE_SOURCES := $(wildcard src/backend/cuda/*.c)
SIMULATION_SOURCES := $(filter-out %/nvml.c,$(wildcard tests/gpu/*.c))
ALL_SOURCES += $(MODULE_SOURCES) $(wildcard tests/gpu/*.c) run/cusolver-solve.c
SOURCE_FLAGS += $(CUDA_CPPFLAGS)
TEST_FLAGS += -DSIMULATED_GPU
GPU_SETTINGS = $(NVCC_PATH) $(CUDA_ARCHITECTURES) $(CUDA_LDFLAGS) $(MODULE_SOURCES)

# A module shares no symbol with the program, so it has its own copy of what it needs.
module_objects = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(MODULE_SOURCES) src/base/clock.c src/base/error.c \
    src/backend/gpu_figures.c)
compile_module = $(MPICC) $(call flags_for,$<) $(CFLAGS) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

all: $(BUILD)/$(MODULE) $(BUILD)/cusolver-solve

$(BUILD)/module/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile_module)

$(BUILD)/module/kernel.o: src/backend/cuda/kernel.cu $(BUILD)/settings
	@mkdir -p $(@D)
	$(NVCC) -O3 -lineinfo $(CUDA_ARCHITECTURES) -Iinclude -Xcompiler -fPIC,-fvisibility=hidden \
	    $(if $(filter -Werror,$(CFLAGS)),-Werror all-warnings) -MMD -MP -c $< -o $@

$(BUILD)/$(MODULE): $(call module_objects,module) $(BUILD)/module/kernel.o
	$(NVCC) -shared $(CUDA_ARCHITECTURES) $(CUDA_LDFLAGS) -Xlinker --enable-new-dtags,--no-undefined \
	    $^ -lcublas -lcusolver -ldl -lpthread -lm -o $@

# The peer of `make gpu-check`.
PEER_OBJECTS := $(BUILD)/run/cusolver-solve.o $(BUILD)/libshakedown.a

$(BUILD)/cusolver-solve: $(PEER_OBJECTS)
	$(MPICC) $(CFLAGS) $(LINK_FLAGS) $(CUDA_LDFLAGS) $^ -lcusolver -lcudart $(LIBRARIES) -o $@

# ---- The simulation ----

# The test programs hold the runtime, so the real program cannot load this module. They find it
# beside themselves. Nothing is inlined, so that each wait in the source is one place in the code.
SIMULATED := $(BUILD)/tests/mpi
SIMULATING_PROGRAMS := $(filter $(SIMULATED)/%,$(TEST_PROGRAMS)) \
    $(SIMULATED)/shakedown $(SIMULATED)/cusolver-solve

test-programs: $(SIMULATED)/shakedown $(SIMULATED)/cusolver-solve
$(SIMULATING_PROGRAMS): $(call objects,$(SIMULATION_SOURCES)) | $(SIMULATED)/$(MODULE)
$(SIMULATING_PROGRAMS): private SIMULATION_FLAGS := -rdynamic -Wl,--wrap=trial_run,-rpath,'$$ORIGIN'

$(SIMULATED)/shakedown: $(BUILD)/src/main.o $(BUILD)/libshakedown.a
	$(link_test)

$(SIMULATED)/cusolver-solve: $(PEER_OBJECTS)
	$(link_test)

$(BUILD)/tests/module/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile_module) -fno-inline -DPEAK_SIDE=64

$(SIMULATED)/$(MODULE): $(call module_objects,tests/module) | $(SIMULATED)/libcuda.so.1
	$(MPICC) -shared $^ -Wl,-rpath,'$$ORIGIN' -ldl -lpthread -lm -o $@

# Any library will do for the driver, which is only looked for.
$(SIMULATED)/libcuda.so.1: $(SIMULATED)/libnvidia-ml.so.1
	cp $< $@

$(SIMULATED)/libnvidia-ml.so.1: tests/gpu/nvml.c tests/gpu/simulation.h \
    src/backend/cuda/nvml_calls.h $(BUILD)/settings
	@mkdir -p $(@D)
	$(MPICC) $(call flags_for,$<) $(CFLAGS) -fPIC -shared $< -o $@

-include $(patsubst %.o,%.d,$(call module_objects,module) $(call module_objects,tests/module) \
    $(BUILD)/module/kernel.o)
