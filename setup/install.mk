# `make install`, `uninstall` and `dist`; doc/reference/building.md describes them.

.PHONY: install uninstall dist clean-packaging

PREFIX ?= /usr/local
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

all: $(BUILD)/shakedown.1

# A program that was built for another machine is still worth installing.
$(BUILD)/shakedown.1: $(BUILD)/shakedown setup/manual-page
	@setup/manual-page $(EMULATOR) $< >$@ || \
	    { rm -f $@; echo "Built without a manual page: $< does not run here. EMULATOR= names a way."; }

# sudo hides the user's MPI and nvcc, and `make install` forgets the variables of the `make` before
# it. Either would count as new settings, and another program than the tested one would be installed.
given = $(foreach name,$(.VARIABLES),$(if $(filter command,$(origin $(name))),$(name)))
keeps_build = $(if $(filter-out PREFIX DESTDIR BUILD,$(given)),false,test -f $(BUILD)/settings)
built_files = $(BUILD)/shakedown $(wildcard $(if $(MODULE),$(BUILD)/$(MODULE)))

install: | $(filter all,$(MAKECMDGOALS))
	@if ! $(keeps_build); then \
	    $(MAKE) --no-print-directory $(JOBS) all; \
	elif ! $(MAKE) -sq --assume-old=$(BUILD)/settings --assume-old=$(BUILD_RECORD).c \
	    $(built_files); then \
	    echo "The source has changed since $(BUILD) was built. First run make again, with its variables." >&2; \
	    false; \
	fi
	@setup/install install

uninstall:
	@setup/install uninstall

dist:
	@setup/dist $(BUILD)

clean: clean-packaging
clean-packaging:
	rm -f $(BUILD)/shakedown.1 $(BUILD)/shakedown-*.tar.gz
