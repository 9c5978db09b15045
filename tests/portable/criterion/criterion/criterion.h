/* The part of Criterion that the tests use, for runs under qemu-user. Debian has no Criterion for
 * any big-endian machine, and the real one executes itself anew for each test, which an emulated
 * program cannot do. */
#ifndef TESTS_PORTABLE_CRITERION_H
#define TESTS_PORTABLE_CRITERION_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct criterion_suite {
    const char *name;
    void (*init)(void), (*fini)(void);
    struct criterion_suite *next;
};

struct criterion_test {
    const char *suite, *name;
    void (*run)(void);
    struct criterion_test *next;
    int process;
};

extern struct criterion_suite *criterion_current_suite;
extern struct criterion_test *criterion_current_test;

void criterion_add_suite(struct criterion_suite *suite);
void criterion_add_test(struct criterion_test *test);

void criterion_fail(const char *file, int line, const char *condition, const char *format, ...);
_Noreturn void criterion_end_test(bool is_skipped);

#define TestSuite(suite, ...)                                                                      \
    static struct criterion_suite suite##_suite = {.name = #suite, __VA_ARGS__};                   \
    __attribute__((constructor)) static void suite##_add(void)                                     \
    {                                                                                              \
        criterion_add_suite(&suite##_suite);                                                       \
    }                                                                                              \
    _Static_assert(true, "takes the semicolon")

#define Test(suite, name)                                                                          \
    static void suite##_##name(void);                                                              \
    __attribute__((constructor)) static void suite##_##name##_add(void)                            \
    {                                                                                              \
        static struct criterion_test test = {#suite, #name, suite##_##name, NULL, 0};              \
        criterion_add_test(&test);                                                                 \
    }                                                                                              \
    static void suite##_##name(void)

/* Each check may end with a message, as for printf. The macros below add an empty one, since ISO C
 * needs an argument for "...". */
#define CR_CHECK(is_fatal, condition, ...)                                                         \
    do {                                                                                           \
        if (condition)                                                                             \
            break;                                                                                 \
        criterion_fail(__FILE__, __LINE__, #condition, __VA_ARGS__);                               \
        if (is_fatal)                                                                              \
            criterion_end_test(false);                                                             \
    } while (0)
#define CR_UNARY(is_fatal, operator, value, ...) CR_CHECK(is_fatal, operator(value), __VA_ARGS__)
#define CR_BINARY(is_fatal, operator, a, b, ...) CR_CHECK(is_fatal, (a) operator(b), __VA_ARGS__)
#define CR_TEXTS(is_fatal, a, b, ...) CR_CHECK(is_fatal, strcmp(a, b) == 0, __VA_ARGS__)
#define CR_NEAR(a, b, most, ...)                                                                   \
    CR_CHECK(false, (a) - (b) <= (most) && (b) - (a) <= (most), __VA_ARGS__)

#define cr_assert(...) CR_UNARY(true, !!, __VA_ARGS__, "")
#define cr_expect(...) CR_UNARY(false, !!, __VA_ARGS__, "")
#define cr_expect_not(...) CR_UNARY(false, !, __VA_ARGS__, "")
#define cr_assert_null(...) CR_UNARY(true, NULL ==, __VA_ARGS__, "")
#define cr_expect_null(...) CR_UNARY(false, NULL ==, __VA_ARGS__, "")
#define cr_assert_not_null(...) CR_UNARY(true, NULL !=, __VA_ARGS__, "")
#define cr_expect_not_null(...) CR_UNARY(false, NULL !=, __VA_ARGS__, "")
#define cr_assert_str_not_empty(...) CR_UNARY(true, 0 != *, __VA_ARGS__, "")
#define cr_assert_eq(...) CR_BINARY(true, ==, __VA_ARGS__, "")
#define cr_expect_eq(...) CR_BINARY(false, ==, __VA_ARGS__, "")
#define cr_assert_neq(...) CR_BINARY(true, !=, __VA_ARGS__, "")
#define cr_expect_neq(...) CR_BINARY(false, !=, __VA_ARGS__, "")
#define cr_assert_lt(...) CR_BINARY(true, <, __VA_ARGS__, "")
#define cr_expect_lt(...) CR_BINARY(false, <, __VA_ARGS__, "")
#define cr_assert_leq(...) CR_BINARY(true, <=, __VA_ARGS__, "")
#define cr_expect_leq(...) CR_BINARY(false, <=, __VA_ARGS__, "")
#define cr_assert_gt(...) CR_BINARY(true, >, __VA_ARGS__, "")
#define cr_expect_gt(...) CR_BINARY(false, >, __VA_ARGS__, "")
#define cr_assert_geq(...) CR_BINARY(true, >=, __VA_ARGS__, "")
#define cr_expect_geq(...) CR_BINARY(false, >=, __VA_ARGS__, "")
#define cr_assert_str_eq(...) CR_TEXTS(true, __VA_ARGS__, "")
#define cr_expect_str_eq(...) CR_TEXTS(false, __VA_ARGS__, "")
#define cr_expect_float_eq(...) CR_NEAR(__VA_ARGS__, "")
#define cr_assert_fail(...) CR_CHECK(true, false, __VA_ARGS__, "")
#define cr_skip_test(...) criterion_end_test(true)

#endif
