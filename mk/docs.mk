# What tests/docs/ needs to build the guides' C as this build would.
export DOCS_LINK_FLAGS = $(SANITIZERS) $(CFLAGS) $(LDFLAGS) $(LIBS) $(COMMAND_LIBS) $(LDLIBS)
export DOCS_READER_FLAGS = $(PRIVATE_FLAGS) $(WARNINGS) -Werror
export DOCS_OBJECTS = $(call objects,$(COMMAND_SOURCES) $(filter-out formats/format_table.c,$(LIBRARY_SOURCES)))
