# Builds and tests for other hosts. docs/install.md describes the targets and settings.

.PHONY: static test-hosts

# A static program cannot load these two libraries. FOR may name a Debian architecture.
static: | $(filter deps,$(MAKECMDGOALS))
ifdef FOR
	@scripts/make-for $(BUILD)/hosts/$(FOR) $(FOR) FOR= WITHOUT='$(WITHOUT)' static
else
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/static EMULATOR= LDFLAGS='$(LDFLAGS) -static -s' \
		WITHOUT='$(WITHOUT) libarchive libdebuginfod' $(BUILD)/static/profio
endif

HOSTS ?= arm64 armhf s390x trixie
test-hosts:
	@scripts/packages install test
	@for host in $(HOSTS); do echo "== $$host" && \
		scripts/make-for $(BUILD)/hosts/$$host $$host WERROR=1 TESTS='$(TESTS)' test || failed="$$failed $$host"; \
	done; test -z "$$failed" || { echo "Failed on:$$failed"; false; }

STAND_IN := tests/portable/criterion
SOURCES += $(STAND_IN)/runner.c
HEADERS += $(STAND_IN)/criterion/criterion.h
$(BUILD)/$(STAND_IN)/%: FLAGS = -std=c11 -isystem $(STAND_IN)

# With EMULATOR, each program that the tests run is a script that starts the real one under that.
ifdef EMULATOR
override CPPFLAGS += -isystem $(STAND_IN) -DIS_EMULATED
export CPPFLAGS
CRITERION =
$(BUILD)/tests/run: $(BUILD)/$(STAND_IN)/runner.o
$(addprefix $(BUILD)/,profio sb1250-client tests/run tests/records tests/handles) $(EXAMPLES): \
	private AFTER_LINKING = && mv $@ $@.real && \
	printf '\#!/bin/sh\nexec %s -0 "$$0" %s "$$@"\n' '$(EMULATOR)' $(abspath $@).real >$@ && chmod +x $@
endif
