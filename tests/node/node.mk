.PHONY: predict-node

predict-node: $(BUILD)/tests/node/predict
	@$<

NODE_MODEL := $(call objects,tests/node/model.c tests/node/hosts.c)
NODE_WRAPS := panel_getrf transfer_start back_substitute team_size team_placement team_touch

$(BUILD)/tests/node/predict $(BUILD)/tests/unit/test_node: $(NODE_MODEL)
$(BUILD)/tests/node/predict $(BUILD)/tests/unit/test_node: \
    private LINK_FLAGS += $(WRAP_FLAGS) $(NODE_WRAPS:%=-Wl$(comma)--wrap=%)

$(BUILD)/tests/node/predict: %: %.o $(BUILD)/libshakedown.a
	$(link_test)

tidy: $(addprefix tidy/,$(wildcard tests/node/*.c))

-include $(wildcard $(BUILD)/tests/node/*.d)
