# The replay in virtual time; doc/internals/predictions.md describes it.

REPLAY := $(BUILD)/tests/replay/replay
REPLAY_SOURCES := $(wildcard tests/replay/*.c)
REPLAYED := $(filter src/lu/% src/comm/% src/grid/%,$(SOURCES))

# With nvcc, the cuda module's own objects run on stand-ins for NVIDIA's libraries.
ifneq ($(MODULE_SOURCES),)
REPLAY_SOURCES += $(wildcard tests/replay/gpu/*.c)
REPLAYED_MODULE := $(patsubst %.c,$(BUILD)/module/%.o,$(filter-out %/sensors.c,$(MODULE_SOURCES)))
REPLAY_MODULE_FLAGS := -Wl,--wrap=dlsym -pthread
endif

tidy: $(addprefix tidy/,$(REPLAY_SOURCES))

.PHONY: replay predictions test-replay
replay: $(REPLAY)
	@$(REPLAY) $(INPUTS)

predictions: all $(REPLAY)
	@tests/replay/predictions $(CASES)

test-replay:
	@setup/dependencies install build test
	@$(MAKE) --no-print-directory $(JOBS) $(REPLAY)
	@tests/run tests/replay/replay.bats

# The stand-ins come first, so that theirs are the definitions that count. Dropping unused
# sections leaves fewer variables to swap.
$(REPLAY): $(call objects,$(REPLAY_SOURCES) $(REPLAYED)) $(REPLAYED_MODULE) \
    $(BUILD)/libshakedown.a tests/replay/rank_state.ld
	$(MPICC) $(CFLAGS) $(LINK_FLAGS) $(WRAP_FLAGS) -Wl,--allow-multiple-definition -Wl,--gc-sections \
	    -Wl,--wrap=comm_set_progress_hooks,--wrap=panel_getrf $(REPLAY_MODULE_FLAGS) \
	    -Wl,-T,$(filter %.ld,$^) $(filter-out %.ld,$^) $(LIBRARIES) -o $@

-include $(patsubst %.o,%.d,$(call objects,$(REPLAY_SOURCES)))
