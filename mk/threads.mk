# `make test-threads` runs the tests of threads against programs that clang built with TSan.
HANDLES_SOURCES := $(wildcard tests/properties/threads/*.c)
SOURCES += $(HANDLES_SOURCES)

test: $(BUILD)/tests/handles
$(BUILD)/tests/handles: $(call objects,$(HANDLES_SOURCES)) $(BUILD)/libprofio.a
	$(link) $(AFTER_LINKING)

# TSan's memory clashes with the address randomization of newer Linux kernels.
.PHONY: test-threads
test-threads: $(BUILD)/tests/run
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/threads CC=clang CFLAGS='-O0 -g' SANITIZE=thread \
		$(BUILD)/threads/profio $(BUILD)/threads/tests/handles
	@rm -rf $(BUILD)/threads/tests/scratch
	PROFIO_BUILD=$(BUILD)/threads $(if $(FREEBSD),,setarch -R) $< --filter '@(threads|jobs)/*'
