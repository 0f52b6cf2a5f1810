# `make ZYDIS_SOURCE=FOLDER` compiles Zydis's decoder into the program, for sites that cannot install
# Zydis. The folder is Zydis 4's source, with Zycore's in dependencies/zycore.

ifdef ZYDIS_SOURCE
ZYDIS_TREE := $(abspath $(wildcard $(ZYDIS_SOURCE)))
ZYDIS_HEADERS := $(wildcard $(addprefix $(ZYDIS_TREE)/,include/Zydis/Disassembler.h \
    dependencies/zycore/include/Zycore/Types.h))
ifneq ($(words $(ZYDIS_HEADERS)),2)
$(error ZYDIS_SOURCE=$(ZYDIS_SOURCE) is not Zydis 4's source with Zycore's in dependencies/zycore, \
    or its path has a space. `git clone --recursive` gets both)
endif

# This takes the place of an installed Zydis.
LIBRARIES := $(filter-out $(ZYDIS),$(LIBRARIES))
SOURCE_FLAGS += -DHAVE_ZYDIS -DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD \
    -isystem $(ZYDIS_TREE)/include -isystem $(ZYDIS_TREE)/dependencies/zycore/include

$(BUILD)/libshakedown.a: $(patsubst %,$(BUILD)/src/zydis/%.o,Decoder DecoderData Register SharedData)

$(BUILD)/src/zydis/%.o: $(ZYDIS_TREE)/src/%.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(compile) -w -I$(ZYDIS_TREE)/src -c $< -o $@
endif
