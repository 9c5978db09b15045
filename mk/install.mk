# Installing and packaging. docs/install.md describes the targets and settings.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/profio
PKGCONFIGDIR ?= $(if $(FREEBSD),$(PREFIX)/libdata,$(LIBDIR))/pkgconfig
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
INSTALL ?= install

.PHONY: install uninstall dist deb test-install pin

# With LINK=shared the installed command uses libprofio.so. Otherwise it runs from any PREFIX.
LINK = static
ifeq ($(filter static shared,$(LINK)),)
$(error LINK is static or shared)
endif
COMMAND := $(BUILD)/$(if $(filter shared,$(LINK)),shared/)profio
all: $(COMMAND)

$(BUILD)/shared/profio: private LIBS = $(SYSTEM_LIBS) -pthread $(COMMAND_LIBS)
$(BUILD)/shared/profio: $(call objects,$(COMMAND_SOURCES)) $(SHARED)
	@mkdir -p $(@D)
	$(link)

FUNCTIONS = $(shell sed -n 's/^ *\(profio_.*\);/\1/p' libprofio/libprofio.map)
DOCUMENTS := README.md CHANGELOG.md LICENSE $(wildcard docs/*.*) $(EXAMPLE_SOURCES)
SHIM_FILES := shims/Makefile $(wildcard shims/*/*.[ch] shims/*/*.md)
DATA_FROM_DOCS = $(if $(filter file,$(origin DOCDIR)),../..,$(DATADIR))/profio
DOCS_FROM_DATA = $(if $(filter file,$(origin DOCDIR)),../doc/profio,$(DOCDIR))

# Both `install` and `uninstall` follow this list, with their own meanings of these:
#     $(call put,MODE,FOLDER,FILES[,tree]) FILES, under their base names or, with `tree`, their paths
#     $(call refer,TARGET,FOLDER,NAMES)    symbolic links
# The documents lie as in the sources, so that the links between them work.
define layout
$(call put,755,$(BINDIR),$(COMMAND) $(BUILD)/sb1250-client)
$(call put,644,$(LIBDIR),$(BUILD)/libprofio.a)
$(call put,755,$(LIBDIR),$(SHARED))
$(call refer,$(notdir $(SHARED)),$(LIBDIR),$(SONAME))
$(call refer,$(SONAME),$(LIBDIR),libprofio.so)
$(call put,644,$(INCLUDEDIR)/profio,$(wildcard libprofio/include/profio/*.h))
$(call put,644,$(MANDIR)/man1,$(wildcard man/*.1))
$(call put,644,$(MANDIR)/man3,$(wildcard man/*.3))
$(call refer,libprofio.3,$(MANDIR)/man3,$(FUNCTIONS:=.3))
$(call put,644,$(MANDIR)/man5,$(wildcard man/*.5))
$(call put,644,$(BASHDIR),share/completions/profio)
$(call put,644,$(ZSHDIR),share/completions/_profio)
$(call put,644,$(DATADIR)/profio,$(wildcard share/*.json))
$(call put,644,$(DATADIR)/profio,$(SHIM_FILES),tree)
$(call put,755,$(DATADIR)/profio,shims/freebsd/pmcpack,tree)
$(call put,644,$(DOCDIR),$(DOCUMENTS),tree)
$(call refer,$(DATA_FROM_DOCS),$(DOCDIR),share)
$(call refer,$(DATA_FROM_DOCS)/shims,$(DOCDIR),shims)
$(call refer,$(DOCS_FROM_DATA)/docs,$(DATADIR)/profio,docs)
endef

quote = '$(subst ','\'',$(1))'
staged = $(call quote,$(DESTDIR)$(1))
folders = $(sort $(dir $(1)))
in_folder = $(foreach file,$(2),$(if $(filter $(1),$(dir $(file))),$(file)))
make_folder = umask 022 && mkdir -p $(call staged,$(1))
remove = rm -f $(foreach name,$(2),$(call staged,$(1)/$(name)))
copy = $(call make_folder,$(2)) && $(INSTALL) -m $(1) $(3) $(call staged,$(2))
say = $(if $(V),,@echo '  $(1)' $(call staged,$(2)) && )

# libiberty has no pkg-config file, and neither has the libelf of FreeBSD's base system.
BARE_LIBELF := $(or $(FREEBSD),$(filter elftoolchain,$(LIBELF)))
PC_REQUIRES := $(patsubst zstd,libzstd,$(filter-out libiberty,$(WITH))) $(if $(BARE_LIBELF),,libelf) jansson zlib
PC_LIBS := $(SYSTEM_LIBS) $(filter -liberty $(if $(BARE_LIBELF),-lelf) -lm -ldl -pthread,$(LIBS))
pc_path = $(call quote,$(1)=$(subst $() ,\ ,$(subst ^,,$(subst ^$(PREFIX)/,$${prefix}/,^$(2)))))
PC_FILE = $(call staged,$(PKGCONFIGDIR)/libprofio.pc)

install: private put = $(call say,INSTALL,$(2))$(if $(4),$(foreach folder,$(call folders,$(3)), \
	$(call copy,$(1),$(2)/$(folder),$(call in_folder,$(folder),$(3))) &&) :,$(call copy,$(1),$(2),$(3)))
install: private refer = $(call say,LINK,$(2))$(call remove,$(2),$(3)) && \
	for name in $(3); do ln -s $(call quote,$(1)) $(call staged,$(2))/$$name || exit; done
install: $(COMMAND) $(BUILD)/sb1250-client $(BUILD)/libprofio.a $(SHARED)
	$(layout)
	$(call say,INSTALL,$(PKGCONFIGDIR))$(call make_folder,$(PKGCONFIGDIR)) && rm -f $(PC_FILE) && { \
		printf '%s\n' $(call pc_path,prefix,$(PREFIX)) $(call pc_path,libdir,$(LIBDIR)) \
			$(call pc_path,includedir,$(INCLUDEDIR)) && \
		sed -e 's|@VERSION@|$(VERSION)|' -e 's|@REQUIRES@|$(strip $(PC_REQUIRES))|' \
			-e 's|@LIBS@|$(strip $(PC_LIBS))|' libprofio/libprofio.pc.in; } >$(PC_FILE)

# Of the folders, it removes only profio's own, and only if nothing else was put in them.
reverse = $(if $(1),$(call reverse,$(wordlist 2,$(words $(1)),$(1))) $(firstword $(1)))
prune = for folder in $(call reverse,$(filter-out ./,$(call folders,$(2)))) ''; do \
	rmdir $(call staged,$(1))/$$folder 2>/dev/null || :; done
uninstall: private put = $(call say,REMOVE,$(2))$(call remove,$(2),$(if $(4),$(3),$(notdir $(3))))
uninstall: private refer = $(call say,REMOVE,$(2))$(call remove,$(2),$(3))
uninstall:
	$(layout)
	$(call say,REMOVE,$(PKGCONFIGDIR))rm -f $(PC_FILE)
	@$(call prune,$(INCLUDEDIR)/profio,)
	@$(call prune,$(DATADIR)/profio,$(SHIM_FILES))
	@$(call prune,$(DOCDIR),$(DOCUMENTS))

# The last commit, whose time every file gets, so the bytes depend on nothing else.
RELEASE := profio-$(VERSION)
dist: | $(filter deps,$(MAKECMDGOALS))
	@test -e .git || { echo 'make dist needs a git checkout' >&2; false; }
	@git diff --quiet HEAD || echo 'warning: the tarball lacks what is not committed' >&2
	@mkdir -p $(BUILD)
	git -c tar.umask=022 -c core.autocrlf=false archive --prefix=$(RELEASE)/ -o $(BUILD)/$(RELEASE).tar HEAD
	gzip -9nf $(BUILD)/$(RELEASE).tar

# The package takes its settings from debian/rules and dpkg-buildflags, and none from this make.
SETTINGS := MAKEFLAGS MAKELEVEL BUILD CFLAGS CPPFLAGS LDFLAGS LDLIBS WERROR SANITIZE WITHOUT LIBELF \
	DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR DOCDIR PKGCONFIGDIR BASHDIR ZSHDIR TESTS
deb: dist
	@scripts/packages check deb
	rm -rf $(BUILD)/deb && mkdir $(BUILD)/deb
	cp $(BUILD)/$(RELEASE).tar.gz $(BUILD)/deb/profio_$(VERSION).orig.tar.gz
	tar -xzf $(BUILD)/$(RELEASE).tar.gz -C $(BUILD)/deb
	@dpkg-parsechangelog -l $(BUILD)/deb/$(RELEASE)/debian/changelog -S Version | grep -q '^$(VERSION)-' || \
		{ echo 'debian/changelog has no committed entry for $(VERSION)' >&2; false; }
	cd $(BUILD)/deb/$(RELEASE) && unset $(SETTINGS) && dpkg-buildpackage --no-sign $(DEB_FLAGS)

INSTALL_TEST_SOURCES := $(sort $(wildcard tests/install/*.c))
SOURCES += $(INSTALL_TEST_SOURCES)
SCRIPTS += share/completions/profio tests/install/describe

$(call objects,$(INSTALL_TEST_SOURCES)): | check-test
$(BUILD)/tests/install/run: $(call objects,$(INSTALL_TEST_SOURCES) $(TEST_SUPPORT_SOURCES))
	$(link) -lcriterion

# The tests run make themselves, where only what they ask for may count.
test-install: all $(BUILD)/tests/install/run
	@scripts/packages check deb test-install
	@unset $(filter-out WITHOUT LIBELF,$(SETTINGS)) && MAKE=$(MAKE_COMMAND) PROFIO_BUILD=$(BUILD) \
		$(BUILD)/tests/install/run $(if $(TESTS),--filter '$(TESTS)')

# Adds what is public now to what must stay. It never takes a line away.
pin:
	for kind in api schema; do \
		facts=$$(tests/install/describe $$kind) && file=tests/install/$$kind.pinned && \
		printf '%s\n' "$$facts" | LC_ALL=C sort -u -o $$file - $$file || exit; done
