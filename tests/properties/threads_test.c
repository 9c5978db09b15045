#include "tests/support/support.h"

Test(threads, each_handle_gives_what_it_gives_alone)
{
    expect_text(output("$B/tests/handles"), "16 of 16 agree\n");
}
