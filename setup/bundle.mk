# `make bundle`; doc/reference/bundle.md describes it.

.PHONY: bundle

BUNDLE_MIB ?= 48

bundle: all
	@BUNDLE_MIB='$(BUNDLE_MIB)' setup/bundle $(BUILD)/shakedown-bundle.tar.gz $(BUILD)/shakedown \
	    $(addprefix $(BUILD)/,$(MODULE) $(GPU_TOOLS))
