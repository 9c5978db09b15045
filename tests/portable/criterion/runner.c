/* Runs each test in a process of its own, as many at once as there are cores. It takes Criterion's
 * `--filter PATTERN`. */
#define _GNU_SOURCE /* for FNM_EXTMATCH */
#include <criterion/criterion.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SKIPPED = 77,
    LONGEST_NAME = 256
};

struct criterion_suite *criterion_current_suite;
struct criterion_test *criterion_current_test;

static struct criterion_suite *suites;
static struct criterion_test *tests;
static bool has_failed;

void criterion_add_suite(struct criterion_suite *suite)
{
    suite->next = suites;
    suites = suite;
}

void criterion_add_test(struct criterion_test *test)
{
    test->next = tests;
    tests = test;
}

__attribute__((format(printf, 4, 5))) void
criterion_fail(const char *file, int line, const char *condition, const char *format, ...)
{
    has_failed = true;
    fprintf(stderr, "[----] %s:%d: %s: ", file, line, condition);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

void criterion_end_test(bool is_skipped)
{
    void (*fini)(void) = criterion_current_suite->fini;
    criterion_current_suite->fini = NULL;
    if (fini)
        fini();
    exit(has_failed ? EXIT_FAILURE : is_skipped ? SKIPPED : EXIT_SUCCESS);
}

static _Noreturn void run(struct criterion_test *test)
{
    struct criterion_suite plain = {.name = test->suite}, *suite = suites;
    while (suite && strcmp(suite->name, test->suite) != 0)
        suite = suite->next;
    criterion_current_suite = suite ? suite : &plain;
    criterion_current_test = test;
    if (criterion_current_suite->init)
        criterion_current_suite->init();
    test->run();
    criterion_end_test(false);
}

struct outcome {
    unsigned running, passed, failed, skipped;
};

static void await_test(struct outcome *outcome)
{
    int status = -1;
    pid_t ended = wait(&status);
    outcome->running--;
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED) {
        outcome->skipped++;
    } else if (status == 0) {
        outcome->passed++;
    } else {
        outcome->failed++;
        for (const struct criterion_test *test = tests; test; test = test->next)
            if (test->process == ended)
                fprintf(stderr, "[FAIL] %s::%s%s\n", test->suite, test->name,
                        WIFSIGNALED(status) ? ": crashed" : "");
    }
}

int main(int count, char **arguments)
{
    const char *pattern = count == 3 && strcmp(arguments[1], "--filter") == 0 ? arguments[2] : "*";
    struct outcome outcome = {0};
    for (struct criterion_test *test = tests; test; test = test->next) {
        char name[LONGEST_NAME];
        snprintf(name, sizeof name, "%s/%s", test->suite, test->name);
        if (fnmatch(pattern, name, FNM_EXTMATCH) != 0)
            continue;
        if ((long)outcome.running >= sysconf(_SC_NPROCESSORS_ONLN))
            await_test(&outcome);
        if ((test->process = fork()) == 0)
            run(test);
        outcome.running++;
    }
    while (outcome.running > 0)
        await_test(&outcome);
    printf("%u passed, %u failed, %u skipped\n", outcome.passed, outcome.failed, outcome.skipped);
    return outcome.failed > 0 || outcome.passed == 0;
}
