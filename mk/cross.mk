# The readers with a driver that needs only libc, for this host and for big-endian 32-bit MIPS.
# tests/portable/ compares the two.

DRIVER := tests/portable/driver
DRIVER_SOURCES := $(wildcard $(DRIVER)/*.c) \
	$(filter-out %/decompress.c,$(filter formats/% libprofio/base/% libprofio/named/% libprofio/saved/%,$(LIBRARY_SOURCES)))
SOURCES += $(wildcard $(DRIVER)/*.c)
HEADERS += $(wildcard $(DRIVER)/*.h)

# No setting of the host's build reaches it, so all BUILD folders share it.
export MIPS_BUILD ?= build/mips
MIPS_OBJECTS := $(DRIVER_SOURCES:%.c=$(MIPS_BUILD)/%.o)

.PHONY: mips-driver
test: $(BUILD)/tests/records mips-driver

$(BUILD)/tests/records: $(call objects,$(DRIVER_SOURCES))
	$(link) $(AFTER_LINKING)

# The recipe looks for the compiler, since `deps` may install it in this very run.
mips-driver: $(TABLES) | check-test
	@if echo '#include <stdio.h>' | $(MIPS_CC) -E - >/dev/null 2>&1; then \
		$(MAKE) -s $(MIPS_BUILD)/records; fi

$(MIPS_BUILD)/records: $(MIPS_OBJECTS)
	$(call brief,LD)$(MIPS_CC) -static -o $@ $^ -lm -pthread

$(MIPS_OBJECTS): $(MIPS_BUILD)/%.o: %.c mk/cross.mk $(wildcard formats/*/*.tsv) | $(TABLES)
	@mkdir -p $(@D)
	$(call brief,CC)$(MIPS_CC) -std=c11 -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64 -DWITHOUT_libarchive -Ilibprofio/include -I$(DRIVER) \
		-iquote libprofio -iquote . -iquote $(BUILD) $(WARNINGS) -Werror -O1 -MMD -MP -c -o $@ $<

-include $(MIPS_OBJECTS:.o=.d)
