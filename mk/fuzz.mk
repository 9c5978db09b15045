# `make fuzz` runs each target under libFuzzer, ASan and UBSan. TARGETS='perf elf' runs some of them.
FUZZ_SECONDS ?= 600
FUZZER_SOURCES := $(filter-out %_test.c,$(wildcard tests/fuzz/*.c tests/fuzz/libfuzzer/*.c))
SOURCES += $(wildcard tests/fuzz/libfuzzer/*.c)

.PHONY: fuzz
fuzz:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O2 -g' \
		SANITIZE=fuzzer-no-link,address,undefined $(BUILD)/fuzz/fuzzer
	scripts/fuzz $(BUILD)/fuzz/fuzzer $(FUZZ_SECONDS) $(TARGETS)

$(BUILD)/fuzzer: $(call objects,$(FUZZER_SOURCES) $(LIBRARY_SOURCES))
	$(link) -fsanitize=fuzzer

# Following comparisons is slow, and helps only where bytes are parsed.
ifneq ($(findstring fuzzer,$(SANITIZE)),)
$(BUILD)/libprofio/%.o $(BUILD)/tests/%.o: SANITIZERS += -fno-sanitize-coverage=trace-cmp
endif
