/* The stacks of an event, without their tasks. Each frame says which function, call site and
 * instruction it counts for, so that the page can add those up for any part of the samples. */
#include "views/calls/sites.h"
#include "views/calls/stack_order.h"
#include "views/core/idle.h"
#include "views/core/waiters.h"
#include "writers/html/html.h"

/* Of a stack. Its enum chain_state lies above them. */
enum {
    IS_ATTRIBUTED = 1,
    IS_IDLE = 2,
    IS_REPAIRED = 4,
    LACKS_CALLERS = 8,
    STATE_SHIFT = 4
};

/* All but the rank are numbers plus 1, or 0. */
struct page_frame {
    uint32_t rank, own_site, site_as_caller, instruction;
};

struct page_stack {
    uint32_t path, flags, activity;
};

struct frame_range {
    uint32_t first, count; /* the innermost first; none until the location is met */
};

struct lister {
    struct html *html;
    const struct profio_profile *profile;
    const struct annotated_event *code;
    bool has_callers;
    struct stack_order order;
    struct table instructions;
    struct table sites; /* struct site_key, to struct site_place */
    struct location_map frames_of;
    VECTOR(struct page_frame) frames; /* the first is for samples with no address */
    struct paths paths;               /* of those */
    struct table stacks;              /* whose keys are struct page_stack */
    struct idle_finder idle;
};

/* Plus 1. */
static uint32_t number_site(struct lister *lister, struct site_place place)
{
    struct site_key key = site_key_of(NO_ID, place);
    struct site_place *entry = table_get(&lister->sites, &key, sizeof key, sizeof *entry, NULL);
    if (!writer_require(lister->html->json.writer, entry))
        return 0;
    *entry = place;
    return table_index(entry) + 1;
}

static uint32_t number_instruction(const struct lister *lister, const struct location *location)
{
    const void *instruction = annotation_instruction_at(lister->code, location);
    const void *entry = table_find(&lister->instructions, &instruction, sizeof instruction);
    return entry ? table_index(entry) + 1 : 0;
}

static bool add_frames(struct lister *lister, uint32_t id, struct frame_range *range)
{
    const struct profio_profile *profile = lister->profile;
    const struct location *location = profile_location(profile, id);
    range->first = (uint32_t)lister->frames.count;
    for (const struct frame *frame = location_frames(profile, location); frame;
         frame = frame_outer(frame)) {
        struct page_frame added = {.rank = lister->html->ranking->ranks[frame->function]};
        struct site_place place;
        if (site_within(profile, lister->has_callers, id, frame, &place))
            added.own_site = number_site(lister, place);
        if (range->count == 0 && lister->has_callers && site_in_caller(profile, id, &place))
            added.site_as_caller = number_site(lister, place);
        if (range->count++ == 0)
            added.instruction = number_instruction(lister, location);
        if (!vector_push(&lister->frames, added))
            return false;
    }
    return true;
}

/* NULL when memory runs out. */
static const struct path *add_path(struct lister *lister, const struct stack *stack)
{
    struct paths *paths = &lister->paths;
    paths->chain.count = 0;
    for (size_t depth = stack_depth(stack); depth-- > 0;) {
        uint32_t id = stack_key(stack)->locations[depth];
        struct frame_range *range =
            location_map_at(&lister->frames_of, lister->profile, id, sizeof *range);
        if (!range || (range->count == 0 && !add_frames(lister, id, range)))
            return NULL;
        for (uint32_t i = range->count; i-- > 0;)
            if (!vector_push(&paths->chain, range->first + i))
                return NULL;
    }
    return paths->chain.count > 0 || vector_push(&paths->chain, 0)
               ? paths_add(paths, paths->chain.items, paths->chain.count, stack_amount(stack))
               : NULL;
}

static uint32_t flags_of(const struct lister *lister, const struct stack *stack)
{
    const struct profio_profile *profile = lister->profile;
    const struct stack_key *key = stack_key(stack);
    bool is_named = stack_depth(stack) > 0 && stack_location(profile, stack, 0)->naming == NAMED;
    return (is_named ? IS_ATTRIBUTED : 0u) |
           (stack_is_idle(&lister->idle, profile, lister->html->ranking, stack) ? IS_IDLE : 0u) |
           (key->marks & CHAIN_REPAIRED ? IS_REPAIRED : 0u) |
           (stack_lacks_callers(stack) ? LACKS_CALLERS : 0u) |
           (uint32_t)chain_state_of(key->ending) << STATE_SHIFT;
}

static bool add_stacks(struct lister *lister, uint32_t *page_stacks)
{
    const struct profio_profile *profile = lister->profile;
    const uint32_t *ranks = lister->html->ranking->ranks;
    for (size_t i = 0; i < lister->order.stacks.count; i++) {
        const struct stack *stack = stack_order_at(&lister->order, i);
        const struct path *path = add_path(lister, stack);
        struct page_stack key = {path ? table_index(path) : 0, flags_of(lister, stack),
                                 ranks[stack_activity(profile, stack)->id]};
        const void *entry = path ? table_get(&lister->stacks, &key, sizeof key, 0, NULL) : NULL;
        if (!entry)
            return false;
        page_stacks[table_index(stack)] = table_index(entry);
    }
    return paths_sort(&lister->paths);
}

static void put_sites(const struct lister *lister)
{
    struct html *html = lister->html;
    struct json *json = &html->json;
    json_open(json, "sites", '[');
    for (size_t i = 0; i < table_count(&lister->sites); i++) {
        const struct site_place *place = table_at(&lister->sites, i);
        struct profio_site site = site_describe(lister->profile, *place);
        json_open(json, NULL, '[');
        html_put_function(html, site.caller);
        json_put_count(json, site.kind);
        if (site.has_address)
            html_put_address(html, site.has_offset ? site.offset : site.address);
        else
            json_put_text(json, NULL);
        html_put_file(html, place->line.file);
        json_put_count(json, (uint64_t)MAX_OF(site.line, 0));
        json_close(json);
    }
    json_close(json);
}

static bool put_stacks(const struct lister *lister)
{
    struct html *html = lister->html;
    const struct paths *paths = &lister->paths;
    for (size_t i = 0; i < lister->frames.count; i++) {
        const struct page_frame *frame = &lister->frames.items[i];
        html_pack(html, frame->rank);
        html_pack(html, frame->own_site);
        html_pack(html, frame->site_as_caller);
        html_pack(html, frame->instruction);
    }
    html_put_packed(html, "frames");
    html_put_paths(html, paths);
    uint32_t *places = calloc(paths->sorted.count + 1, sizeof *places);
    if (!places)
        return false;
    for (uint32_t i = 0; i < paths->sorted.count; i++)
        places[table_index(paths_at(paths, i))] = i;
    for (size_t i = 0; i < table_count(&lister->stacks); i++) {
        const struct page_stack *stack = table_key(table_at(&lister->stacks, i));
        html_pack(html, places[stack->path]);
        html_pack(html, stack->flags);
        html_pack(html, stack->activity);
    }
    html_put_packed(html, "stacks");
    free(places);
    return true;
}

void html_put_stacks(struct html *html, const struct profio_annotation *annotation,
                     const struct profile_event *event, uint32_t *page_stacks)
{
    const struct profio_profile *profile = annotation->profile;
    struct lister lister = {.html = html,
                            .profile = profile,
                            .code = &annotation->events[event->event.index],
                            .has_callers = event_has_callers(profile, event),
                            .paths = paths_start(profile, html->ranking, KEEP_UNRESOLVED)};
    cells_flag(&html->json.cells, "has_callers", lister.has_callers);
    html_put_code(html, lister.code, &lister.instructions);
    struct page_frame no_address = {.rank = html->ranking->ranks[UNRESOLVED_FUNCTION]};
    writer_require(html->json.writer,
                   idle_finder_init(&lister.idle, html->ranking->functions.count) &&
                       vector_push(&lister.frames, no_address) &&
                       stack_order_init(&lister.order, profile, event, &html->locations) &&
                       add_stacks(&lister, page_stacks) && put_stacks(&lister));
    put_sites(&lister);
    stack_order_free(&lister.order);
    table_free(&lister.instructions);
    table_free(&lister.sites);
    location_map_free(&lister.frames_of);
    free(lister.frames.items);
    paths_free(&lister.paths);
    table_free(&lister.stacks);
    idle_finder_free(&lister.idle);
}
