# `make fuzz`; doc/internals/testing.md describes it. tests/unit/test_fuzz.c runs the same targets.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(notdir $(wildcard tests/fuzz/seeds/*))

FUZZ := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_CHECKS := $(filter-out %/libfuzzer.c,$(wildcard tests/fuzz/*.c))
FUZZED := $(filter src/base/% src/record/% src/input/% src/output/% src/cmd/report/% \
    src/health/% src/machine/mask.c src/isa/notes.c src/isa/json.c src/trial/straggler.c,$(SOURCES))
fuzz_objects = $(patsubst %.c,$(FUZZ)/%.o,$(1))

$(BUILD)/tests/unit/test_fuzz: $(call objects,$(FUZZ_CHECKS))
tidy: $(addprefix tidy/,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz
fuzz:
	@setup/dependencies install build fuzz
	@$(MAKE) --no-print-directory $(JOBS) $(FUZZ)/fuzzer
	@$(MAKE) --no-print-directory --keep-going $(addprefix fuzz/,$(FUZZ_TARGETS))

# Each run goes on from the inputs that the earlier ones kept.
$(addprefix fuzz/,$(FUZZ_TARGETS)): fuzz/%: FORCE
	@mkdir -p $(FUZZ)/corpus/$*
	FUZZ_TARGET=$* $(FUZZ)/fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=30 \
	    -max_len=$(if $(filter records netlib,$*),32768,2048) -artifact_prefix=$(FUZZ)/$*- \
	    $(FUZZ)/corpus/$* tests/fuzz/seeds/$* >$(FUZZ)/$*.log 2>&1 || { tail -n 60 $(FUZZ)/$*.log; false; }
	@grep -w DONE $(FUZZ)/$*.log

# Coverage of the checks themselves would only distract the search.
$(FUZZ)/tests/%.o: FUZZ_FLAGS += -fno-sanitize=fuzzer

$(FUZZ)/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(filter-out -fopenmp,$(SOURCE_FLAGS)) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

# An archive, so that only what the targets reach is linked.
$(FUZZ)/readers.a: $(call fuzz_objects,$(FUZZED))
	@rm -f $@
	$(AR) qcs $@ $^

$(FUZZ)/fuzzer: $(call fuzz_objects,$(wildcard tests/fuzz/*.c)) $(FUZZ)/readers.a
	$(FUZZ_CC) $(FUZZ_FLAGS) $(call run_path,jansson) $(LDFLAGS) $^ $(call package,--libs jansson) -lm -o $@

-include $(patsubst %.o,%.d,$(call objects,$(FUZZ_CHECKS)) \
    $(call fuzz_objects,$(FUZZED) $(wildcard tests/fuzz/*.c)))
