/* What the tests of an installation share. */
#ifndef TESTS_INSTALL_INSTALLED_H
#define TESTS_INSTALL_INSTALLED_H

#include "tests/support/support.h"

/* Runs make on the build under test. */
#define MAKE "$MAKE -s BUILD=\"$PROFIO_BUILD\" "

/* Installs the build under test with the prefix $T/usr, and uses it. */
void install(void);

/* Later commands find the libraries and pkg-config files that are in this folder. */
void use_libraries(const char *folder);

/* Copies run.pmclog and its target's tree, `root`, to $T. */
void copy_capture(void);

/* Expects the hottest functions of run.pmclog in a report in text, or in flat_profile's output. */
void expect_known_rows(const char *report);

/* These are sorted, one a line, and come from --help. */
const char *commands(void);
const char *options_of(const char *command);

/* Cuts the first line off `*lines`; NULL if there is none. */
const char *next_line(const char **lines);

#endif
