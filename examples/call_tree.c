/* Prints the tree of callees of each event in a capture, from the view's data and with no writer.
 *
 *     call_tree CAPTURE [SYSROOT]
 */
#include <inttypes.h>
#include <stdio.h>

#include <profio/profio.h>

/* Each node comes ahead of its children, so its depth is all that an outline needs. */
static void print_tree(const struct profio_tree *tree, const struct profio_event_totals *totals)
{
    printf("%s: %" PRIu64 " samples\n", totals->event->name, totals->ledger->read);
    const struct profio_node *node;
    for (size_t i = 0; (node = profio_tree_node(tree, i)) != NULL; i++)
        printf("%6.2f%% %6" PRIu64 "  %*s%s\n",
               100.0 * (double)node->total.weight / (double)totals->weight, node->total.samples,
               2 * (int)node->depth, "", node->function->label);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: call_tree CAPTURE [SYSROOT]\n", stderr);
        return 2;
    }
    struct profio_image_options images = {.size = sizeof images, .sysroot = argv[2]};
    struct profio_profile_options options = {
        .size = sizeof options, .images = &images, .flags = PROFIO_MERGE_TASKS};
    struct profio_callgraph_options shape = {.size = sizeof shape, .threshold = "1"};
    struct profio_profile *profile = NULL;
    struct profio_reader *reader = NULL;
    struct profio_callgraph *callgraph = NULL;
    struct profio_error error;

    bool failed = profio_profile_create(&options, &profile, &error) != PROFIO_OK ||
                  profio_reader_open(argv[1], NULL, &reader, &error) != PROFIO_OK ||
                  profio_profile_add(profile, reader, &error) != PROFIO_OK ||
                  profio_profile_finish(profile, &error) != PROFIO_OK ||
                  profio_callgraph_create(profile, &shape, &callgraph, &error) != PROFIO_OK;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; !failed && profio_profile_warning(profile, i); i++)
        fprintf(stderr, "warning: %s\n", profio_profile_warning(profile, i)->message);
    for (size_t i = 0; !failed && profio_profile_event(profile, i); i++)
        print_tree(profio_callgraph_tree(callgraph, i), profio_profile_event(profile, i));

    profio_callgraph_free(callgraph);
    profio_reader_close(reader);
    profio_profile_free(profile);
    return failed;
}
