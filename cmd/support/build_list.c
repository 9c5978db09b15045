#include "support/build_list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/captures.h"
#include "support/cleanup.h"
#include "support/messages.h"
#include "support/opener.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct block {
    struct block *next;
    max_align_t room[];
};

void *build_list_alloc(struct build_list *builds, size_t count, size_t size)
{
    struct block *block = calloc(1, sizeof *block + count * size);
    if (!block)
        exit_out_of_memory();
    block->next = builds->blocks;
    builds->blocks = block;
    return block->room;
}

void build_list_split(struct build_list *builds, const struct arguments *arguments,
                      const size_t *starts, size_t count)
{
    builds->items = build_list_alloc(builds, count, sizeof *builds->items);
    builds->profiles = build_list_alloc(builds, count + 1, sizeof(const struct profio_profile *));
    builds->count = count;
    for (size_t i = 0; i < count; i++) {
        struct arguments *own = &builds->items[i].arguments;
        size_t runs = starts[i + 1] - starts[i];
        *own = *arguments;
        own->filter = NULL;
        own->operands = build_list_alloc(builds, runs + 1, sizeof *own->operands);
        memcpy(own->operands, arguments->operands + starts[i], runs * sizeof *own->operands);
    }
}

/* A list may come from files, as in "$(cat *.packets)". */
static size_t split_list(char *text, const char *separators, const char **items)
{
    size_t count = 0;
    for (char *rest, *item = strtok_r(text, separators, &rest); item;
         item = strtok_r(NULL, separators, &rest)) {
        item += strncmp(item, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
        item += strspn(item, " ");
        if (*item)
            items[count++] = item;
    }
    return count;
}

/* Returns the number of items. `items` gets NULL if the option was not given. */
static size_t split_values(struct build_list *builds, const struct arguments *arguments,
                           enum option_id id, const char ***items)
{
    size_t room = 0, found = 0;
    for (const char **value = arguments->values[id]; *value; value++)
        room += strlen(*value) + 1;
    *items = room ? build_list_alloc(builds, room + 1, sizeof **items) : NULL;
    for (const char **value = arguments->values[id]; *items && *value; value++) {
        size_t size = strlen(*value) + 1;
        found += split_list(memcpy(build_list_alloc(builds, size, 1), *value, size),
                            id == OPTION_WORK ? ",\r\n\t " : ",\r\n", *items + found);
    }
    return found;
}

static enum exit_status fail_for_count(enum option_id id, const char *what, size_t count,
                                       size_t found)
{
    say("--%s needs one item for each %s: %zu, and not %zu", arguments_name(id), what, count,
        found);
    return EXIT_USAGE;
}

enum exit_status build_list_read_items(struct build_list *builds, const struct arguments *arguments,
                                       enum option_id id, size_t count, const char *what,
                                       const char ***items)
{
    size_t found = split_values(builds, arguments, id, items);
    return !*items || found == count ? EXIT_DONE : fail_for_count(id, what, count, found);
}

/* Gives `work` the amounts, and their number to `work_count`. */
static enum exit_status read_work(struct build_list *builds, const struct arguments *arguments)
{
    const char **items;
    size_t count = split_values(builds, arguments, OPTION_WORK, &items);
    if (!items)
        return EXIT_DONE;
    builds->work = build_list_alloc(builds, count, sizeof *builds->work);
    builds->work_count = count;
    for (size_t i = 0; i < count; i++) {
        char *end;
        builds->work[i] = strtod(items[i], &end);
        if (*end || !(builds->work[i] > 0)) {
            say("--work needs numbers above 0, such as 1500000 or 1.5e6, not '%s'", items[i]);
            return EXIT_USAGE;
        }
    }
    return EXIT_DONE;
}

static const char *file_of(const struct profio_capture *capture)
{
    return capture->saved_in ? capture->saved_in : capture->path;
}

/* Keeps the amounts of the operands that gave a capture, since a repeated one gives none. */
static enum exit_status match_work_by_operand(struct build_list *builds)
{
    builds->work_count = 0;
    for (size_t i = 0, first = 0; i < builds->count; i++) {
        const char **operands = builds->items[i].arguments.operands;
        const struct profio_capture *capture;
        for (size_t index = 0, next = 0;
             (capture = profio_profile_capture(builds->profiles[i], index)) != NULL; index++) {
            while (operands[next] && !opener_gave(operands[next], file_of(capture)))
                next++;
            if (!operands[next]) {
                say("%s holds several captures, and --work needs an amount for each",
                    file_of(capture));
                return EXIT_FAILED;
            }
            builds->work[builds->work_count++] = builds->work[first + next++];
        }
        first += list_length(operands);
    }
    return EXIT_DONE;
}

/* There is an amount for each operand, or for each capture where a file holds several. */
static enum exit_status match_work(struct build_list *builds)
{
    size_t operands = 0, captures = 0;
    for (size_t i = 0; i < builds->count; i++) {
        operands += list_length(builds->items[i].arguments.operands);
        for (size_t index = 0; profio_profile_capture(builds->profiles[i], index); index++)
            captures++;
    }
    if (builds->work_count == operands)
        return match_work_by_operand(builds);
    return builds->work_count == captures
               ? EXIT_DONE
               : fail_for_count(OPTION_WORK, "run", captures > operands ? captures : operands,
                                builds->work_count);
}

static bool has_unmeasured_hooks(const struct profio_profile *profile)
{
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++)
        if (totals->event->hooks == PROFIO_HOOKS_UNMEASURED)
            return true;
    return false;
}

static bool can_be_read_again(const char *const *paths)
{
    struct stat file;
    for (; *paths; paths++)
        if (strcmp(*paths, "-") == 0 || stat(*paths, &file) != 0 || !S_ISREG(file.st_mode))
            return false;
    return true;
}

/* Each build's symbols would take tens of megabytes. */
static enum exit_status close_images(const struct build_list *builds,
                                     struct profio_profile *profile)
{
    struct profio_error error;
    return builds->closes_images ? say_outcome(profio_profile_close_images(profile, &error), &error)
                                 : EXIT_DONE;
}

/* A build from an older shim includes the cost of its hooks, so the others must too. */
static enum exit_status read_each(struct build_list *builds, size_t flags)
{
    enum exit_status status = EXIT_DONE;
    size_t without_hooks = 0; /* how many were read before that was known */
    for (size_t i = 0; status == EXIT_DONE && i < builds->count; i++) {
        struct build_input *build = &builds->items[i];
        status = captures_read_profile(&build->arguments, flags, &build->profile);
        if (status == EXIT_DONE)
            status = close_images(builds, build->profile);
        if (status == EXIT_DONE && !(flags & PROFIO_KEEP_HOOK_COST) &&
            has_unmeasured_hooks(build->profile)) {
            flags |= PROFIO_KEEP_HOOK_COST;
            without_hooks = i;
        }
    }
    for (size_t i = 0; status == EXIT_DONE && i < without_hooks; i++) {
        struct build_input *build = &builds->items[i];
        if (!can_be_read_again(build->arguments.operands))
            continue;
        profio_profile_free(build->profile);
        status = captures_fold(&build->arguments, flags, &build->profile);
    }
    return status;
}

static enum exit_status read_once(struct build_list *builds, size_t flags)
{
    struct arguments whole = builds->items[0].arguments;
    whole.filter = NULL;
    for (size_t i = 0; i < builds->count; i++)
        if (argument(&builds->items[i].arguments, OPTION_TIME) || argument(&whole, OPTION_MODE))
            flags |= PROFIO_KEEP_SAMPLES | PROFIO_KEEP_READINGS;
    enum exit_status status = captures_fold(&whole, flags, &builds->whole);
    for (size_t i = 0; status == EXIT_DONE && i < builds->count; i++) {
        struct build_input *build = &builds->items[i];
        struct profio_query query = {.size = sizeof query, .filter = build->arguments.filter};
        struct profio_error error;
        status = say_outcome(profio_profile_query(builds->whole, &query, &build->profile, &error),
                             &error);
        if (status == EXIT_DONE)
            status = captures_warn(&build->arguments, build->profile);
    }
    return status;
}

enum exit_status build_list_read(struct build_list *builds, const struct arguments *arguments,
                                 bool is_one_capture)
{
    size_t flags = PROFIO_KEEP_CAPTURES | arguments_inline_flag(arguments);
    enum exit_status status = captures_check(arguments);
    if (status == EXIT_DONE)
        status = read_work(builds, arguments);
    for (size_t i = 0; status == EXIT_DONE && i < builds->count; i++)
        status = arguments_make_filter(&builds->items[i].arguments);
    if (status == EXIT_DONE)
        status = (is_one_capture ? read_once : read_each)(builds, flags);
    if (status != EXIT_DONE)
        return status;
    for (size_t i = 0; i < builds->count; i++)
        builds->profiles[i] = builds->items[i].profile;
    captures_check_event_names(arguments, builds->profiles);
    return builds->work ? match_work(builds) : EXIT_DONE;
}

void build_list_free(struct build_list *builds)
{
    for (size_t i = 0; i < builds->count; i++) {
        profio_profile_free(builds->items[i].profile);
        profio_filter_free(builds->items[i].arguments.filter);
    }
    profio_profile_free(builds->whole);
    for (struct block *block = builds->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}
