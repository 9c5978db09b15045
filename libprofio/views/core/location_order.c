#include "views/core/location_order.h"

#include "base/text.h"

struct sorted_location {
    const struct profio_profile *profile;
    const struct location *location;
};

int image_compare(const struct profile_image *a, const struct profile_image *b)
{
    if (a == b || !a || !b)
        return !a - !b;
    int order = strcmp(a->name, b->name);
    order = order ? order : text_compare(a->build_id, b->build_id);
    return order ? order : COMPARE(a, b);
}

static int compare_places(const struct profio_profile *profile, const struct location *a,
                          const struct location *b)
{
    int order = image_compare(profile_image(profile, a->image), profile_image(profile, b->image));
    order = order ? order : COMPARE(a->address, b->address);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : COMPARE(a->naming, b->naming);
    if (!order && a->function != b->function)
        order = function_compare(location_function(profile, a), location_function(profile, b));
    return order ? order
                 : COMPARE(location_line(profile, a).number, location_line(profile, b).number);
}

static int compare_locations(const void *left, const void *right)
{
    const struct sorted_location *first = left, *second = right;
    const struct profio_profile *profile = first->profile;
    const struct location *a = first->location, *b = second->location;
    int order = compare_places(profile, a, b);
    order = order ? order : (a->call_site != NO_ID) - (b->call_site != NO_ID);
    if (!order && a->call_site != NO_ID)
        order = compare_places(profile, profile_location(profile, a->call_site),
                               profile_location(profile, b->call_site));
    return order ? order : COMPARE(a, b);
}

bool location_order_init(struct location_order *order, const struct profio_profile *profile)
{
    size_t all = profile->shared.locations.count;
    struct sorted_location *sorted = calloc(all + 1, sizeof *sorted);
    *order = (struct location_order){calloc(all + 1, sizeof *order->ids), 0,
                                     calloc(all + 1, sizeof *order->places)};
    bool ok = sorted && order->ids && order->places;
    for (uint32_t id = 0; ok && id < all; id++)
        if (profile_uses_location(profile, id))
            sorted[order->count++] =
                (struct sorted_location){profile, profile_location(profile, id)};
    if (ok)
        qsort(sorted, order->count, sizeof *sorted, compare_locations);
    for (uint32_t i = 0; ok && i < order->count; i++) {
        order->ids[i] = (uint32_t)(sorted[i].location - profile->shared.locations.items);
        order->places[order->ids[i]] = i;
    }
    free(sorted);
    return ok;
}

void location_order_free(struct location_order *order)
{
    free(order->ids);
    free(order->places);
}
