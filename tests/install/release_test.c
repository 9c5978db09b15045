/* Builds from a tarball and from a clone, and uses the results once their sources are gone. */
#include <stdlib.h>

#include <profio/common.h>

#include "tests/install/installed.h"

#define TARBALL "build/profio-" PROFIO_VERSION ".tar.gz"

/* Clones the working tree, with what is not committed yet, as $T/clone. */
static void clone_sources(void)
{
    setenv("GIT_CEILING_DIRECTORIES", output("cd $T && printf %%s \"$PWD\""), 1);
    output(
        "git init -q --bare $T/origin && export GIT_DIR=$T/origin GIT_WORK_TREE=$PWD && "
        "mkdir -p $GIT_DIR/info && echo \"/${B#$PWD/}/\" >$GIT_DIR/info/exclude && git add -A && "
        "git -c user.name=test -c user.email=test@example.invalid commit -q -m test");
    output("git clone -q $T/origin $T/clone");
}

/* The command and the example under `prefix`, with pkg-config already pointed there. */
static void check_use(const char *prefix)
{
    copy_capture();
    expect_known_rows(output("cd $T && %s/bin/profio report -r root run.pmclog", prefix));

    const char *build = text("cd $T && $CC %s/share/doc/profio/examples/flat_profile.c", prefix);
    output("%s -o shared $(pkg-config --cflags --libs libprofio)", build);
    expect_contains(output("readelf -d $T/shared"), "[libprofio.so.1]");
    expect_known_rows(output("cd $T && ./shared run.pmclog root"));

    output("%s -static -o static $(pkg-config --static --cflags --libs libprofio)", build);
    expect_known_rows(output("cd $T && rm -r %s && ./static run.pmclog root", prefix));
}

Test(release, the_debian_packages_work)
{
    need_program("dpkg");
    clone_sources();
    output("cd $T/clone && DEB_BUILD_OPTIONS='noopt nocheck nostrip parallel=2' "
           "DPKG_DEB_COMPRESSOR_TYPE=none $MAKE deb");
    const char *lib = output("printf usr/lib/%%s $(dpkg-architecture -qDEB_HOST_MULTIARCH)");
    expect_contains(output("dpkg-deb -f $T/clone/build/deb/profio_*.deb Depends"),
                    "libprofio1 (= " PROFIO_VERSION "-");
    expect_contains(output("dpkg-deb -f $T/clone/build/deb/libprofio1_*.deb Built-Using"),
                    "libiberty (= ");
    output("cd $T && for name in profio libprofio1 libprofio-dev; do "
           "dpkg-deb -x clone/build/deb/${name}_*.deb system || exit; done && rm -rf clone origin");
    expect_text(output("find -L $T/system -type l"), "");
    expect_contains(output("readelf -d $T/system/usr/bin/profio"), "[libprofio.so.1]");

    use_libraries(scratch(text("system/%s", lib)));
    setenv("PKG_CONFIG_SYSROOT_DIR", scratch("system"), 1);
    check_use("system/usr");
}

Test(release, a_clone_works_with_a_packagers_flags_and_no_optional_libraries)
{
    clone_sources();
    output("cd $T/clone && CPPFLAGS=-DPACKAGED $MAKE -j2 V=1 install PREFIX=$T/usr CFLAGS=-O0 "
           "LDFLAGS=-Wl,-z,now WITHOUT='libdw capstone libiberty zstd liblzma libarchive "
           "libdebuginfod ncursesw' "
           ">$T/log");
    expect_text(output("cd $T/clone && git status --short && rm -rf $T/clone $T/origin"), "");
    expect_text(output("grep -e ' -c ' $T/log | sed 's/.*-DPACKAGED.* -O0 .*/both/' | uniq"),
                "both\n");
    expect_text(output("cd $T/usr && for file in bin/* lib/libprofio.so; do "
                       "readelf -d $file | grep -q NOW || echo $file; done"),
                "");

    use_libraries(scratch("usr/lib"));
    expect_text(sorted(output("pkg-config --static --libs-only-l libprofio | tr ' ' '\\n' | "
                              "grep . | sort -u")),
                "-lelf\n-ljansson\n-lm\n-lprofio\n-lz\n");
    check_use("usr");
}

Test(release, the_tarball_depends_only_on_the_commit)
{
    clone_sources();
    output("cd $T/clone && $MAKE dist");
    output("umask 077 && git clone -q $T/origin $T/other && cd $T/other && touch stray && "
           "touch -t 200001010000 Makefile && TZ=EST5 $MAKE dist");
    output("cmp $T/clone/" TARBALL " $T/other/" TARBALL);
    /* Both were made at once, so a time of making would not differ: gzip's field must be empty. */
    expect_text(output("od -An -j4 -N4 -tx1 $T/clone/" TARBALL " | tr -d ' '"), "00000000\n");

    output("cd $T && tar -xzf clone/" TARBALL " && rm -rf clone/build clone/.git && "
           "diff -r clone profio-" PROFIO_VERSION);
    expect_failure(shell("cd $T/profio-" PROFIO_VERSION " && $MAKE -s dist"), 2,
                   "needs a git checkout");
}
