OCCASIONAL += doctor-pairs
INPUTS_doctor-pairs := src/cmd/doctor src/comm tests/gpu tests/data/timed_pairs.c

# The simulated program with tests/data/timed_pairs.c. The linker is told of each wrapper that its
# objects have. SIMULATED is set only where there is nvcc.
ifdef SIMULATED
test-programs: $(SIMULATED)/timed-pairs
$(SIMULATED)/timed-pairs: $(call objects,src/main.c tests/data/timed_pairs.c) $(SIMULATION_OBJECTS) \
    $(BUILD)/libshakedown.a | $(SIMULATED)/$(MODULE)
	$(link_test) $(WRAP_FLAGS) -rdynamic -Wl,-rpath,'$$ORIGIN' \
	    $$(nm $(filter %.o,$^) | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')
-include $(BUILD)/tests/data/timed_pairs.d
endif
