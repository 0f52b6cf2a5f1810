# `make results-size`; doc/internals/results.md describes it.

RESULTS_CASES ?= line accept_day run_day accept_once year year_of_hosts year_of_checks week_of_cores

.PHONY: results-size

results-size: $(BUILD)/tests/soak/results_size $(BUILD)/shakedown
	@set -e; folder=$$(mktemp -d $(BUILD)/results-size.XXXXXX); trap 'rm -r "$$folder"' EXIT; \
	for name in $(RESULTS_CASES); do ( \
	    cd "$$folder"; rm -f results.json; $(abspath $<) $$name; \
	    echo "# $$(wc -c <results.json) bytes; records without rows: $$(grep -c '"hosts":null}$$' results.json)"; \
	    if grep -q '"kind":"verdict"' results.json; then \
	        /usr/bin/time -f '# baseline: %U + %S s, %M KiB' $(abspath $<) baseline; \
	    fi; \
	    /usr/bin/time -f '# report: %U + %S s, %M KiB' $(abspath $(BUILD)/shakedown) report results.json -o page.html \
	); done

$(BUILD)/tests/soak/results_size: %: %.o $(call objects,$(SUPPORT_SOURCES)) $(BUILD)/libshakedown.a
	$(link_test)

-include $(BUILD)/tests/soak/results_size.d
