/* The names that text shows. The whole names are as c++filt and rustc-demangle print them. */
#include "tests/support/library.h"

/* Stacks in which name i has the weight `count - i`, so that a report keeps their order. */
static const char *capture_of(const char *const *names)
{
    const char *stacks = "";
    for (size_t i = 0; names[i]; i++)
        stacks = text("%s%s %zu\n", stacks, names[i], 10000 - i);
    return write_file("stacks.folded", stacks, strlen(stacks));
}

static const char *short_names(const char *const *names)
{
    struct profio_profile *profile =
        library_fold(LIST(capture_of(names)), (struct profio_image_options){0},
                     (struct profio_profile_options){0});
    struct profio_names *short_ones;
    cr_assert_eq(profio_names_create(profile, &short_ones, NULL), PROFIO_OK);
    const char *shown = "";
    for (; *names; names++)
        shown = text("%s%s\n", shown, profio_names_function(short_ones, *names));
    profio_names_free(short_ones);
    profio_profile_free(profile);
    return shown;
}

static const char *const single[][2] = {
    {"void work::spin<long>(long)", "work::spin"},
    {"std::vector<int, std::allocator<int> >::push_back(int const&) &&", "std::vector::push_back"},
    {"std::enable_if<((1)>(2)), a::b>::type a::pick<int>(int (*)(long)) const", "a::pick"},
    {"decltype ({parm#1}<{parm#2}) a::less<int>(int, int)", "a::less"},
    {"(anonymous namespace)::A::name[abi:cxx11]() const [clone .cold]",
     "(anonymous namespace)::A::name"},
    {"a::f<int>(int)::{lambda(auto:1)#2}::operator()(char) const", "a::f::{lambda#2}::operator()"},
    {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
    {"bool a::operator< <int>(int, int)", "a::operator<"},
    {"a::P<int>::operator->() const", "a::P::operator->"},
    {"a::B::operator>(a::B const&)", "a::B::operator>"},
    {"a::B::operator unsigned long<int>()", "a::B::operator unsigned long"},
    {"a::B::operator new[](unsigned long)", "a::B::operator new[]"},
    {"non-virtual thunk to a::D<int>::run(int)", "non-virtual thunk to a::D::run"},
    {"std::locale::classic()@plt", "std::locale::classic@plt"},
    {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
     "<alloc::vec::Vec as core::ops::drop::Drop>::drop"},
    {"core::ptr::drop_in_place::<alloc::boxed::Box<fn(u8) -> u8>>", "core::ptr::drop_in_place"},
    {"core::slice::<impl [T]>::sort::{{closure}}", "core::slice::<impl [T]>::sort::{{closure}}"},
    /* These are no signatures, or have their name inside brackets. */
    {"void (*a::handler<int>(int))(long)", "void (*a::handler<int>(int))(long)"},
    {"a::e::<usize>", "a::e"},
    {"Foo::<init>", "Foo::<init>"},
    {"Lcom/x/Y::<init>(I)V", "Lcom/x/Y::<init>(I)V"},
    {"sort.(*IntSlice).Less", "sort.(*IntSlice).Less"},
    {"irq(12)", "irq(12)"},
    {"a::open<int", "a::open<int"}};

Test(short_names, lack_return_types_parameters_and_template_arguments)
{
    for (size_t i = 0; i < COUNT_OF(single); i++)
        expect_text(short_names(LIST(single[i][0])), text("%s\n", single[i][1]));
}

#define LONG_TYPE "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"

static const char *const twins[] = {
    "a::f(int)",
    "a::f(double)",
    "a::f(double) const",
    "int a::g<int>(int)",
    "long a::g<long>(long)",
    "std::map<" LONG_TYPE ", int, std::less<int> >::at(int)",
    "std::map<" LONG_TYPE ", std::vector<char, std::allocator<char> >, std::less<int> >::at(int)",
    "std::map<" LONG_TYPE ", std::vector<long, std::allocator<long> >, std::less<int> >::at(int)",
    "a::k(int) [clone .cold]",
    "a::k(int) [clone .isra.0]",
    "int a::h<1>()",
    "long a::h<1>()",
    NULL};

Test(short_names, keep_only_the_arguments_that_tell_functions_apart)
{
    expect_text(short_names(twins),
                "a::f(int)\na::f(double)\na::f(double) const\na::g<int>\na::g<long>\n"
                "std::map<..., int, ...>::at\n"
                "std::map<..., std::vector<char, std::allocator<char> >, ...>::at\n"
                "std::map<..., std::vector<long, std::allocator<long> >, ...>::at\n"
                "a::k [clone .cold]\na::k [clone .isra.0]\nint a::h<1>()\nlong a::h<1>()\n");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *random_type(uint64_t *seed, int depth)
{
    static const char *const words[] = {"int", "unsigned long long", "a::some_rather_long_name"};
    uint32_t count = depth ? draw(seed, 4) : 0;
    const char *type =
        count ? text("a::template_%u", draw(seed, 2)) : words[draw(seed, COUNT_OF(words))];
    for (uint32_t i = 0; i < count; i++) {
        const char *argument = random_type(seed, depth - 1);
        type = text("%s%s%s%s", type, i ? ", " : "<", argument,
                    i + 1 < count                       ? ""
                    : strchr(argument, '\0')[-1] == '>' ? " >"
                                                        : ">");
    }
    return type;
}

/* Each name of a report chooses its own function, and no other. */
static void expect_names_to_choose(const char *const *names)
{
    char *shown = text("%s", short_names(names)), *rest;
    struct profio_profile *profile =
        library_fold(LIST(capture_of(names)), (struct profio_image_options){0},
                     (struct profio_profile_options){0});
    for (char *name = strtok_r(shown, "\n", &rest); name && *names;
         name = strtok_r(NULL, "\n", &rest), names++) {
        struct profio_callsites *sites;
        struct profio_callsites_options options = {.size = sizeof options, .functions = LIST(name)};
        cr_assert_eq(profio_callsites_create(profile, &options, &sites, NULL), PROFIO_OK, "%s",
                     name);
        expect_text(profio_callsites_callee(sites, 0, 0)->function->name, *names);
        cr_expect_null(profio_callsites_callee(sites, 0, 1), "%s", name);
        profio_callsites_free(sites);
    }
    profio_profile_free(profile);
}

Test(short_names, never_make_two_functions_one_and_choose_their_own)
{
    for (size_t i = 0; i < COUNT_OF(single); i++)
        expect_names_to_choose(LIST(single[i][0]));
    expect_names_to_choose(twins);
    uint64_t seed = 23;
    const char *names[301] = {0};
    for (size_t count = 0; count + 1 < COUNT_OF(names);) {
        const char *name = text("a::b<%s >::c(%s)", random_type(&seed, 2), random_type(&seed, 1));
        size_t known = 0;
        while (known < count && strcmp(names[known], name) != 0)
            known++;
        names[known] = name;
        count += known == count;
    }
    expect_names_to_choose(names);
}

Test(short_names, a_whole_name_is_never_taken_for_the_short_form_of_another)
{
    const char *capture = capture_of(
        LIST("L::log(char*, ...)", "L::log(char*, int, int)", "step(int)", "ns::step(int)"));
    expect_text(
        pick(at(document("profio callsites --format json --function 'L::log(char*, ...)' %s",
                         capture),
                "events.0.callees"),
             "function"),
        "L::log(char*, ...)");
    expect_text(pick(at(document("profio callgraph --format json --focus 'step(int)' %s", capture),
                        "events.0.rows"),
                     "function"),
                "step(int)");
    expect_text(short_names(LIST("maps<int>", "maps<std::string>")),
                "maps<int>\nmaps<std::string>\n");
}

#define THREADS "-r " PERF "/root " PERF "/threads.data"

Test(short_names, are_in_all_text_and_nowhere_else)
{
    need_library("libiberty");
    static const char *const commands[] = {"report",
                                           "report --by address",
                                           "callsites",
                                           "callgraph",
                                           "annotate",
                                           "dump --symbolize",
                                           "timeline --mode user --comm threads --interval 1ms",
                                           "diff --top 0 " PERF "/two.data",
                                           "trend " PERF "/two.data"};
    const char *whole = "void work::spin<long>(long)";
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *shown = output("profio %s " THREADS, commands[i]);
        expect_contains(shown, "work::spin");
        expect_lacks(shown, whole);
        expect_contains(output("profio %s --full-names " THREADS, commands[i]), whole);
        expect_contains(output("profio %s --format json " THREADS, commands[i]), whole);
        expect_contains(output("profio %s --format csv " THREADS, commands[i]), whole);
    }
}

Test(short_names, an_image_has_its_base_name_unless_another_has_that_too)
{
    const char *script = "app 1 1.000000: 1 cycles:\n\t10 f (/a/libx.so)\n\t20 g "
                         "(/b/libx.so)\n\t30 main (/bin/app)\n\n";
    const char *capture = write_file("script", script, strlen(script));
    expect_contains(output("profio report %s | tr -s ' '", capture),
                    " f /a/libx.so\n 0.00% 0.0-79.3% 0 100.00% g /b/libx.so\n 0.00% 0.0-79.3% 0 "
                    "100.00% main app\n");
    expect_contains(output("profio report --full-names %s", capture), "/bin/app");
    expect_contains(output("profio report --by image %s", capture), "/bin/app");
}
