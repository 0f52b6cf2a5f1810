# `make bench-kernels`; doc/internals/performance.md describes it. BEFORE names other builds of kernels.so, and
# FP32=1 measures the FP32 kernels, which that file has too.

.PHONY: bench-kernels

bench-kernels: $(BUILD)/bench-kernels$(if $(FP32),.fp32) $(BUILD)/kernels.so
	@$< $(abspath $(BEFORE) $(BUILD)/kernels.so)

$(BUILD)/bench-kernels $(BUILD)/bench-kernels.fp32: $(BUILD)/%: $(BUILD)/run/%.o $(BUILD)/libshakedown.a
	$(MPICC) $(CFLAGS) $(LINK_FLAGS) $^ $(LIBRARIES) -o $@

KERNEL_INPUTS := $(wildcard src/kernel/*.h) include/kernel.h $(BUILD)/settings

$(BUILD)/run/kernel/%.o: src/kernel/%.c $(KERNEL_INPUTS)
	@mkdir -p $(@D)
	$(compile) -fPIC -c $< -o $@

$(BUILD)/run/kernel/%.fp32.o: src/kernel/%.c $(KERNEL_INPUTS)
	@mkdir -p $(@D)
	$(compile) -DSINGLE_PRECISION -fPIC -c $< -o $@

BENCHED := $(patsubst src/%.c,$(BUILD)/run/%,$(filter-out %/ieee.c %/precision.c,$(filter src/kernel/%,$(SOURCES))))

$(BUILD)/kernels.so: $(BENCHED:=.o) $(BENCHED:=.fp32.o)
	$(MPICC) $(CFLAGS) $(LINK_FLAGS) -shared $^ -o $@

tidy: tidy/run/bench-kernels.c

-include $(BUILD)/run/bench-kernels.d $(BUILD)/run/bench-kernels.fp32.d
