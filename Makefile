# GNU make. docs/install.md has the targets and settings for building and installing, and
# docs/architecture.md those for testing.

BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
MIPS_CC ?= mips-linux-gnu-gcc
export CC OBJCOPY

VERSION := $(shell sed -n 's/^.define PROFIO_VERSION "\(.*\)"$$/\1/p' libprofio/include/profio/common.h)
SONAME := libprofio.so.1
SHARED := $(BUILD)/$(SONAME).$(VERSION)

# WERROR=1 makes warnings fatal. SANITIZE=address,undefined builds with those sanitizers.
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wvla $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)

# WITHOUT='libdw capstone libiberty zstd liblzma libarchive libdebuginfod ncursesw' leaves out any of
# the optional libraries. libdw needs elfutils' libelf, so LIBELF=elftoolchain leaves it out.
override WITHOUT += $(if $(filter elftoolchain,$(LIBELF)),libdw)
export WITHOUT
OPTIONAL := libdw capstone libiberty zstd liblzma libarchive libdebuginfod ncursesw
ifneq ($(filter-out $(OPTIONAL),$(WITHOUT)),)
$(error WITHOUT takes only these: $(OPTIONAL))
endif

IS_CLANG = $(findstring clang,$(shell $(CC) --version))
FREEBSD := $(filter FreeBSD,$(shell uname))
ifdef FREEBSD
# Without the macro, an installed GNU libiconv would rename the C library's iconv.
SYSTEM_FLAGS := -isystem /usr/local/include -DLIBICONV_PLUG
SYSTEM_LIBS := -L/usr/local/lib
else
SYSTEM_FLAGS := -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64
endif

PUBLIC_FLAGS := -std=c11 $(SYSTEM_FLAGS) -Ilibprofio/include
PRIVATE_FLAGS := $(PUBLIC_FLAGS) -iquote libprofio -iquote . -iquote $(BUILD) $(WITHOUT:%=-DWITHOUT_%)
# libarchive and libdebuginfod are loaded when they are needed, and only the command uses ncursesw.
WITH := $(filter-out $(WITHOUT) libarchive libdebuginfod ncursesw,$(OPTIONAL))
LIBS := $(SYSTEM_LIBS) $(addprefix -l,$(WITH:lib%=%)) -lelf -ljansson -lz -lm -pthread \
	$(if $(filter-out $(WITHOUT),libarchive libdebuginfod),-ldl)
COMMAND_LIBS := $(if $(filter ncursesw,$(WITHOUT)),,-lncursesw $(if $(FREEBSD),,-ltinfo))

sources_in = $(sort $(wildcard $(foreach folder,$(1),$(folder)/*.$(2) $(folder)/*/*.$(2) $(folder)/*/*/*.$(2))))
LIBRARY_SOURCES := $(filter-out $(if $(filter libdw,$(WITHOUT)),symbols/dwarf/%), \
	$(call sources_in,libprofio formats symbols,c))
COMMAND_SOURCES := $(filter-out $(if $(filter ncursesw,$(WITHOUT)),cmd/browse/%),$(call sources_in,cmd,c))
EXAMPLE_SOURCES := $(sort $(wildcard examples/*.c))
CONSUMER_SOURCES := $(sort $(wildcard tests/consumers/*.c))
TEST_SOURCES := $(sort $(filter-out tests/testdata/% tests/consumers/% tests/install/%,$(wildcard tests/*/*.c)))
# For the test programs that only run commands, and so are not linked with the library.
TEST_SUPPORT_SOURCES := $(filter-out %/library.c,$(wildcard tests/support/*.c libprofio/base/*.c))
SHIM_SOURCES := $(sort $(wildcard shims/*/*.c))
SIM_SOURCES := $(sort $(wildcard tests/shims/sim/*.c))
SOURCES := $(LIBRARY_SOURCES) $(COMMAND_SOURCES) $(EXAMPLE_SOURCES) $(TEST_SOURCES) $(SHIM_SOURCES) \
	$(SIM_SOURCES) $(CONSUMER_SOURCES)
HEADERS := $(call sources_in,libprofio formats symbols cmd shims,h) \
	$(wildcard tests/*/*.h tests/shims/sim/*.h tests/shims/sim/*/*/*.h)
SCRIPTS := .ci/run $(wildcard scripts/*) shims/freebsd/pmcpack

objects = $(1:%.c=$(BUILD)/%.o)
EXAMPLES := $(EXAMPLE_SOURCES:%.c=$(BUILD)/%)
TABLES := $(patsubst %.tsv,$(BUILD)/%.inc,$(wildcard formats/*/*.tsv))
PAGE := libprofio/writers/html/page
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
WEB_SOURCES := $(PAGE_SCRIPTS) $(wildcard $(PAGE)/*.css tests/consumers/*.js bench/*.js share/*.json *.js)

.PHONY: all shims deps demo test test-consumers test-vmlinux bench lint format clean check-build check-test
.DELETE_ON_ERROR:

all: $(BUILD)/profio $(BUILD)/libprofio.a $(SHARED) $(BUILD)/sb1250-client $(EXAMPLES)

# Only shows that they compile on this host; shims/Makefile builds them for a target.
shims: $(call objects,$(SHIM_SOURCES))

# With other goals, `deps` installs what those need, and runs first.
OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
deps:
	@scripts/packages install build $(if $(OTHER_GOALS),$(filter test lint bench,$(OTHER_GOALS)),test) \
		$(if $(filter lint,$(OTHER_GOALS)),test) $(if $(filter test-consumers,$(OTHER_GOALS)),test consumers) \
		$(filter deb,$(OTHER_GOALS)) $(if $(filter test-install,$(OTHER_GOALS)),test deb test-install)

check-build check-test: check-%: $(filter deps,$(MAKECMDGOALS))
	@scripts/packages check $*

demo: $(BUILD)/profio
	$(BUILD)/profio report --top 10 -r tests/testdata/freebsd/root tests/testdata/freebsd/process.pmclog

# The command and the examples are not shown the private headers.
FLAGS = $(PRIVATE_FLAGS) -fvisibility=hidden -fPIC
$(BUILD)/cmd/%: FLAGS = $(PUBLIC_FLAGS) -iquote cmd $(WITHOUT:%=-DWITHOUT_%)
$(BUILD)/examples/%.o $(BUILD)/examples/%.tidy: FLAGS = $(PUBLIC_FLAGS)
$(BUILD)/shims/%: FLAGS = -std=c11 -idirafter tests/shims/sim/freebsd
$(BUILD)/tests/shims/sim/%: FLAGS = -std=c11 -Itests/shims/sim/freebsd -DSIM_KERNEL_MEMORY

# Its name changes with the choice of libraries, which then builds everything anew.
CHOICE := $(BUILD)/without$(subst $() ,,$(addprefix -,$(sort $(WITHOUT)))).choice
$(CHOICE):
	@mkdir -p $(@D) && rm -f $(BUILD)/*.choice && touch $@

$(BUILD)/%.o: %.c Makefile $(CHOICE) | check-build
	@mkdir -p $(@D)
	$(call brief,CC)$(CC) $(FLAGS) $(CPPFLAGS) $(WARNINGS) $(SANITIZERS) $(CFLAGS) -MMD -MP -c -o $@ $<

# A folder's own tables.awk replaces the common one.
$(call objects,$(filter formats/%,$(LIBRARY_SOURCES))): | $(TABLES)
$(BUILD)/%.inc: %.tsv $(wildcard formats/*.awk formats/*/*.awk)
	@mkdir -p $(@D)
	$(call brief,AWK)awk -f $(or $(wildcard $(<D)/tables.awk),formats/tables.awk) $< >$@

$(BUILD)/libprofio/writers/html/html.o $(BUILD)/libprofio/writers/html/html.tidy: $(BUILD)/$(PAGE).inc
$(BUILD)/$(PAGE).inc: scripts/embed-page $(PAGE)/page.html $(PAGE)/style.css $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	$(call brief,EMBED)sh $^ >$@

# One object with only the public names left global, so that no private name can clash with a user's.
# That takes machine code, even with -flto, and no section groups, which a user's copies would replace.
RELINK_FLAGS = $(filter-out -fsanitize% --coverage -fprofile%,$(CFLAGS)) \
	$(if $(filter -flto%,$(CFLAGS)),$(if $(IS_CLANG),,-flinker-output=nolto-rel))
$(BUILD)/libprofio.a: $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	$(call brief,AR)$(CC) $(RELINK_FLAGS) -r -nostdlib -o $(BUILD)/libprofio.o $^ && \
		$(OBJCOPY) --localize-hidden -R .group $(BUILD)/libprofio.o && $(AR) rcs $@ $(BUILD)/libprofio.o

# The version script also hides libiberty, which is linked in.
$(SHARED): $(call objects,$(LIBRARY_SOURCES)) libprofio/libprofio.map
	$(link) -shared -Wl,-soname,$(SONAME),--version-script,libprofio/libprofio.map,--no-undefined-version

# A sanitized program starts sooner if it needs no relocation, and the tests start thousands.
ifdef SANITIZE
$(BUILD)/profio $(BUILD)/tests/run: private SANITIZERS += -no-pie $(if $(IS_CLANG),,-static-libasan -static-libubsan)
endif
link = $(call brief,LD)$(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.map,$^) $(LIBS) $(LDLIBS)

# V=1 shows whole commands.
brief = $(if $(V),,@echo '  $(1) $@' && )

$(BUILD)/profio: $(call objects,$(COMMAND_SOURCES)) $(BUILD)/libprofio.a
	$(link) $(COMMAND_LIBS) $(AFTER_LINKING)

$(BUILD)/sb1250-client: LIBS =
$(BUILD)/sb1250-client: $(call objects,$(filter %/client.c %/plan.c shims/common/%,$(SHIM_SOURCES)))
	$(link) $(AFTER_LINKING)

$(EXAMPLES): %: %.o $(BUILD)/libprofio.a
	$(link) $(AFTER_LINKING)

CRITERION = -lcriterion
$(call objects,$(TEST_SOURCES) $(CONSUMER_SOURCES)): | check-test
$(BUILD)/tests/run: $(call objects,$(TEST_SOURCES) $(LIBRARY_SOURCES))
	$(link) $(CRITERION) $(AFTER_LINKING)

# TESTS='pmclog_*/*' runs some of them. Criterion notices a leak only if it aborts.
test: all $(BUILD)/tests/run
	@rm -rf $(BUILD)/tests/scratch
	ASAN_OPTIONS=abort_on_error=1 PROFIO_BUILD=$(BUILD) MIPS_CC=$(MIPS_CC) $(if $(EMULATOR),CC=cc OBJCOPY=objcopy) \
		$(BUILD)/tests/run $(if $(TESTS),--filter '$(TESTS)')

# Feeds the exports to the real programs, and drives the HTML report in Chromium.
TOOLS := build/tools
test-consumers: all $(BUILD)/tests/consumers/run $(TOOLS)/.done node_modules/.done
	@scripts/packages check consumers
	PATH="$(abspath $(TOOLS))/bin:$$PATH" PROFIO_BUILD=$(BUILD) $(BUILD)/tests/consumers/run
	PATH="$(abspath $(TOOLS))/bin:$(abspath $(BUILD)):$$PATH" node --test tests/consumers/*.test.js

$(BUILD)/tests/consumers/run: $(call objects,$(CONSUMER_SOURCES) $(TEST_SUPPORT_SOURCES))
	$(link) -lcriterion

$(TOOLS)/.done: scripts/fetch-tools | $(filter deps,$(MAKECMDGOALS))
	scripts/fetch-tools programs $(TOOLS) && touch $@

RUFF := PATH="$(abspath $(TOOLS))/bin:$$PATH" ruff --quiet
$(TOOLS)/.ruff: scripts/fetch-tools | $(filter deps,$(MAKECMDGOALS))
	scripts/fetch-tools ruff $(TOOLS) && touch $@

node_modules/.done: package-lock.json scripts/fetch-tools | $(filter deps,$(MAKECMDGOALS))
	scripts/fetch-tools modules && touch $@

# Too large for CI. KERNEL may name a folder where the two packages are unpacked already.
KERNEL ?= $(BUILD)/kernel
test-vmlinux: | $(KERNEL)
	PROFIO_KERNEL=$(KERNEL) $(MAKE) test TESTS='vmlinux/*'

$(KERNEL):
	scripts/debian-kernel $@

# CASES='pmclog symbolize' runs some of them, and BENCH_FLAGS='--repeats 1 --scale 0.1' is quicker.
# If the kernel or a peer cannot be fetched, what needs it is skipped.
bench: $(BUILD)/profio
	@scripts/packages check bench
ifneq ($(filter symbolize address kernel jobs,$(or $(CASES),kernel)),)
	-@test -e $(KERNEL) || scripts/debian-kernel $(KERNEL)
endif
ifneq ($(filter report folded small unwind symbolize,$(or $(CASES),report)),)
	-@test -e $(TOOLS)/bin/newest-perf || scripts/fetch-tools newest $(TOOLS)
	-@test -e $(TOOLS)/bin/samply || scripts/fetch-tools samply $(TOOLS)
endif
	@PATH="$(abspath $(TOOLS))/bin:$$PATH" python3 -B -m bench --profio $< --folder $(BUILD)/bench \
		--kernel $(KERNEL) $(BENCH_FLAGS) $(CASES)

# A part adds its files to SOURCES, HEADERS and SCRIPTS, which `lint` and `format` then cover.
include $(wildcard mk/*.mk)

lint: $(SOURCES:%.c=$(BUILD)/%.tidy) node_modules/.done $(TOOLS)/.ruff
	$(call brief,RUFF)$(RUFF) check bench && $(RUFF) format --check bench
	$(call brief,MYPY)mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy bench
	$(call brief,ESLINT)node_modules/.bin/eslint && node_modules/.bin/tsc
	$(call brief,PRETTIER)node_modules/.bin/prettier --log-level warn --check $(WEB_SOURCES)
	$(call brief,FORMAT)clang-format --dry-run -Werror $(SOURCES) $(HEADERS) tests/testdata/programs/*
	shellcheck $(SCRIPTS)

# How far clang-tidy's analyzer follows the paths through one function. This is its own default.
ANALYZER_STEPS ?= 225000
$(BUILD)/%.tidy: %.c $(HEADERS) .clang-tidy $(TABLES) | check-test
	@mkdir -p $(@D)
	$(call brief,TIDY)clang-tidy --quiet $< -- $(FLAGS) $(WARNINGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS) >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@

format: node_modules/.done $(TOOLS)/.ruff
	$(call brief,RUFF)$(RUFF) format bench
	$(call brief,PRETTIER)node_modules/.bin/prettier --log-level warn --write $(WEB_SOURCES)
	$(call brief,FORMAT)clang-format -i $(SOURCES) $(HEADERS) tests/testdata/programs/*

clean:
	rm -rf $(BUILD)

-include $(SOURCES:%.c=$(BUILD)/%.d)
