/* --debuginfod, against elfutils' server on the loopback interface. */
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

#define SOURCE(value)                                                                              \
    "volatile int g;\nstatic __attribute__((noinline)) void hot(void) {\ng = " value               \
    ";\n}\nvoid start(void) { hot(); g++; }\n"
#define CACHE "$T/.cache/debuginfod_client"

/* A socket that listens and never answers. Closed, it leaves a port that refuses. */
static int open_port(unsigned *port)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    cr_assert(bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 4) == 0 &&
              getsockname(fd, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return fd;
}

static const char *build_id_of(const char *path)
{
    return output("llvm-readelf -n %s | awk '/Build ID/ { printf \"%%s\", $3 }'", path);
}

/* The server's folder gets the debug files and the programs. The capture has one sample in `small`,
 * which is mapped first, and three in `large`. */
static void prepare(void)
{
    need_library("libdebuginfod");
    need_library("libdw");
    const char *names[] = {"small", "large"}, *sources[] = {SOURCE("11"), SOURCE("77")};
    struct recording *recording = recording_new();
    recording->attrs[0].fields &= ~(uint64_t)S_CHAIN;
    output("mkdir -p $T/served $T/root/bin");
    for (uint64_t i = 0; i < 2; i++) {
        const char *whole = build_source(names[i], X86_64,
                                         "-O1 -g -static-pie -fPIE -Wl,--build-id", sources[i]),
                   *path = text("/bin/%s", names[i]);
        output(
            "llvm-objcopy --only-keep-debug %s $T/served/%s.debug && llvm-strip -o $T/root%s %s && "
            "cp $T/root%s $T/served",
            whole, names[i], path, whole, path);
        record_build_id(recording, IN_USER, path, build_id_of(whole));
        record_load(recording, whole, path, (i + 1) << 24, 0);
        for (uint64_t count = 0; count < 1 + 2 * i; count++)
            record_hit(recording, IN_USER, ((i + 1) << 24) + address_of(whole, "hot"));
    }
    recording_save(recording);
}

/* Runs a command while a server does. Its requests go to $T/requests. */
static struct result with_server(const char *command)
{
    need_program("debuginfod");
    unsigned port;
    close(open_port(&port));
    return shell(
        "timeout 60 debuginfod -v -p %u -d :memory: -F $T/served >$T/log 2>&1 & "
        "export DEBUGINFOD_URLS=http://127.0.0.1:%u; "
        "until [ \"$(DEBUGINFOD_CACHE_PATH=$T/probe; export DEBUGINFOD_CACHE_PATH; "
        "for f in $T/served/*.debug; do rm -rf $T/probe; debuginfod-find debuginfo $f && "
        "debuginfod-find executable $f; done 2>/dev/null | wc -l)\" -eq 4 ] || "
        "! kill -0 $!; do sleep 0.1; done; skipped=$(wc -l <$T/log); (%s); status=$?; "
        "kill $!; wait; tail -n +$((skipped + 1)) $T/log | grep -o 'GET /[^ ]*' >$T/requests; "
        "exit $status",
        port, port, command);
}

static const char *rows_of(const char *json)
{
    return pick(at(parsed(json), "events.0.rows"), "function hot_line");
}

Test(debuginfod, the_costliest_image_is_fetched_first_and_then_kept)
{
    prepare();
    struct result result = with_server("profio report --format json -r $T/root $T/capture");
    expect_text(rows_of(result.out), "- -; - -");
    expect_contains(result.err, "or try --debuginfod");
    expect_text(output("cat $T/requests"), "");

    result = with_server("cat $T/capture | profio report --debuginfod --format json -r $T/root -");
    expect_text(rows_of(result.out), "hot 3; hot 3");
    expect_text(result.err, "");
    expect_text(output("cat $T/requests"),
                text("GET /buildid/%s/debuginfo\nGET /buildid/%s/debuginfo\n",
                     build_id_of("$T/large"), build_id_of("$T/small")));
    expect_text(rows_of(output("profio report --format json -r $T/root $T/capture")),
                "hot 3; hot 3");
}

Test(debuginfod, a_missing_program_gets_its_code_and_its_source)
{
    prepare();
    need_library("capstone");
    struct result result = with_server("profio annotate --debuginfod --top 1 $T/capture");
    expect_contains(result.out, "g = 77;");
    expect_contains(result.out, "movl $0x4d");
    /* Whatever lies where it was built may be another version. */
    output("sed -i s/77/99/ $T/large.c");
    expect_text(output("profio annotate --top 1 $T/capture"), result.out);
}

Test(debuginfod, symbolize_fetches_the_debug_file)
{
    prepare();
    struct result result = with_server(text("profio symbolize --debuginfod -e $T/root/bin/large %s",
                                            hex(address_of(scratch("large"), "hot"))));
    expect_contains(result.out, " hot+0x0 ");
}

/* The client keeps whatever it is sent, and takes a folder for a server too. */
Test(debuginfod, another_build_is_refused_and_not_kept)
{
    prepare();
    const char *id = build_id_of("$T/large");
    output("mkdir -p $T/liar/buildid/%s && cp $T/small $T/liar/buildid/%s/debuginfo", id, id);
    struct result result = shell("DEBUGINFOD_URLS=file://$T/liar profio report --debuginfod "
                                 "--format json -r $T/root $T/capture");
    expect_text(rows_of(result.out), "- -; - -");
    expect_contains(result.err, text("/bin/large is not used: it has the build id %s, and not %s",
                                     build_id_of("$T/small"), id));
    cr_expect_neq(shell("test -s " CACHE "/%s/debuginfo", id).status, 0);
}

Test(debuginfod, a_server_that_is_down_or_slow_costs_only_the_names)
{
    prepare();
    unsigned port;
    int fd = open_port(&port);
    const char *command = text("DEBUGINFOD_URLS=http://127.0.0.1:%u profio report --debuginfod "
                               "--format json -r $T/root $T/capture",
                               port);
    struct result result = shell("DEBUGINFOD_MAXTIME=1 %s", command);
    expect_text(rows_of(result.out), "- -; - -");
    expect_contains(result.err, "at the debug file of /bin/large: the time limit of 1 s is up");
    expect_lacks(result.err, "try --debuginfod");
    /* A note that no server has it would keep the next run from asking. */
    expect_text(output("find " CACHE " -name debuginfo"), "");
    close(fd);
    result = shell("%s", command);
    expect_text(rows_of(result.out), "- -; - -");
    expect_contains(result.err, "at the debug file of /bin/large: Connection refused");
    expect_failure(shell("profio report --debuginfod $T/capture"), 2, "set DEBUGINFOD_URLS");
}

Test(debuginfod, the_note_of_an_absence_is_no_damaged_file)
{
    prepare();
    const char *id = build_id_of("$T/large");
    output("mkdir -p " CACHE "/%s && touch " CACHE "/%s/debuginfo", id, id);
    expect_lacks(shell("profio report -r $T/root $T/capture").err, "empty");
}
