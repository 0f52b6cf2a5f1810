.PHONY: guard-tolerances

guard-tolerances: $(BUILD)/tests/soak/tolerances
	@for size in '2000 -b 128' '8000 -b 256' '20000 -b 384'; do \
	    $< --backend native --guard --quiet -n $$size || exit; done

$(BUILD)/tests/soak/tolerances: %: %.o $(BUILD)/src/main.o $(BUILD)/libshakedown.a
	$(link_test) $(WRAP_FLAGS) -Wl,--wrap=is_beyond

tidy: $(addprefix tidy/,$(wildcard tests/soak/*.c))
