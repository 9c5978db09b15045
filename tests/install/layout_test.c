/* Where `make install` puts things, and that `make uninstall` takes them away. */
#include <profio/common.h>

#include "tests/install/installed.h"

#define ELSEWHERE                                                                                  \
    "DESTDIR=\"$T/it's staged\" PREFIX=/opt/p BINDIR=/b LIBDIR=/opt/p/lib/arch INCLUDEDIR=/i "     \
    "DATADIR=/d MANDIR=/m DOCDIR=/o PKGCONFIGDIR=/k BASHDIR=/s ZSHDIR=/z"

Test(layout, each_folder_can_be_moved_and_all_may_read_whatever_the_umask)
{
    output("umask 077 && " MAKE "install " ELSEWHERE);
    output("cd $T/it*staged && ls -L b/profio b/sb1250-client opt/p/lib/arch/libprofio.a "
           "opt/p/lib/arch/libprofio.so opt/p/lib/arch/libprofio.so.1 i/profio/profio.h "
           "d/profio/profio.schema.json d/profio/grafana-dashboard.json m/man1/profio.1 "
           "m/man3/profio_reader_open.3 m/man5/profio-container.5 m/man5/profio-saved.5 o/LICENSE "
           "s/profio z/_profio");
    expect_text(output("cd $T/it*staged && ls opt/p && readlink o/share"), "lib\n/d/profio\n");
    expect_text(output("find $T/it*staged ! -perm -004"), "");
    expect_text(output("cd $T/it*staged && for name in libdir includedir; do "
                       "PKG_CONFIG_PATH=k pkg-config --variable=$name libprofio; done && "
                       "PKG_CONFIG_PATH=k pkg-config --modversion libprofio"),
                "/opt/p/lib/arch\n/i\n" PROFIO_VERSION "\n");

    output(MAKE "uninstall " ELSEWHERE);
    expect_text(output("cd $T/it*staged && find . ! -type d -o -name '*profio*' -o -name o"), "");
}

Test(layout, installing_twice_works_and_uninstalling_leaves_the_files_of_others)
{
    install();
    install();
    const char *others = "./bin/profio-wrapper\n./include/profio/mine.h\n./lib/libprofio.so.0\n"
                         "./share/man/man3/profio_mine.3\n./share/profio/shims/xlr/notes\n";
    output("cd $T/usr && echo '%s' | xargs touch", others);
    output(MAKE "uninstall PREFIX=$T/usr");
    expect_text(sorted(output("cd $T/usr && find . ! -type d")), others);
}

Test(layout, links_between_the_documents_lead_somewhere)
{
    install();
    /* Those to the tests and to the code are for a checkout. */
    const char *links = output(
        "cd $T/usr/share/doc/profio && for page in README.md $(find docs -name '*.md'); do "
        "grep -o '](\\([^)#:]*\\)[)#]' $page | sed \"s|^](|$(dirname $page)/|; s/.\\$//\"; done | "
        "grep -Ev '/(tests|formats|libprofio|cmd|symbols|bench|man)/'");
    expect_contains(links, "/share/profio.schema.json\n");
    expect_contains(links, "/shims/xlr/README.md\n");
    write_file("links", links, strlen(links));
    output("cd $T/usr/share/doc/profio && xargs ls -dL <$T/links");
}

Test(layout, the_shims_build_from_their_installed_sources)
{
    install();
    output("cd $T/usr/share/profio/shims && $MAKE CFLAGS=-O0 OUT=$T sb1250-client && "
           "cd $T && echo 'int main(void) { return 0; }' >app.c && "
           "$CC -finstrument-functions -pthread app.c usr/share/profio/shims/bperf/*.c "
           "usr/share/profio/shims/common/container.c");
    expect_contains(output("$T/sb1250-client -h 2>&1; :"), "Usage: sb1250-client");
}
