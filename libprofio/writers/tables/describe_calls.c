/* The keys of call sites, call graphs and named samples. */
#include "views/core/cost.h"
#include "writers/tables/describe.h"

static void describe_start(struct cells *cells, const char *name,
                           const struct profio_function *function)
{
    cells_hex(cells, name, function->address);
    cells_last_if(cells, function->has_address);
}

static void describe_function(struct cells *cells, const struct profio_function *function)
{
    describe_function_name(cells, function);
    cells_text(cells, "image", function->image);
    describe_start(cells, "address", function);
    cells_flag(cells, "inlined", function->inlined);
}

void describe_amount(struct cells *cells, const char *samples, const char *weight,
                     struct profio_amount amount)
{
    cells_count(cells, samples, amount.samples);
    cells_count(cells, weight, amount.weight);
}

void describe_callee(struct cells *cells, const struct profio_callee *callee)
{
    describe_function(cells, callee->function);
    cells_count(cells, "samples", callee->cost.total_samples);
    cells_count(cells, "weight", callee->cost.total);
    describe_amount(cells, "samples_without_caller", "weight_without_caller",
                    callee->without_caller);
}

void describe_site(struct cells *cells, const struct profio_site *site)
{
    static const char *const kinds[] = {"call", "trap", "inlined", "sample"};
    const struct profio_function *callee = site->callee, *caller = site->caller;
    cells_text(cells, "callee", callee->name);
    describe_other_names(cells, "callee_other_names", callee->other_names,
                         callee->other_name_count);
    cells_text(cells, "callee_image", callee->image);
    cells_text(cells, "caller", caller ? caller->name : NULL);
    if (caller)
        describe_other_names(cells, "caller_other_names", caller->other_names,
                             caller->other_name_count);
    cells_text(cells, "caller_image", caller ? caller->image : NULL);
    cells_hex(cells, "address", site->address);
    cells_last_if(cells, site->has_address);
    cells_count(cells, "offset", site->offset);
    cells_last_if(cells, site->has_offset);
    describe_position(cells, site->file, site->line);
    describe_amount(cells, "samples", "weight", site->amount);
    cells_text(cells, "kind", kinds[site->kind]);
    describe_start(cells, "callee_address", callee);
    cells_text(cells, "inlined_function", site->inlined_function);
}

void describe_tree(struct cells *cells, const struct profio_tree *tree)
{
    describe_amount(cells, "hidden_samples", "hidden", tree->hidden);
    describe_amount(cells, "left_out_samples", "left_out", tree->left_out);
}

void describe_node(struct cells *cells, const struct profio_node *node, size_t index,
                   uint64_t event_weight)
{
    cells_count(cells, "id", index);
    cells_count(cells, "parent", node->parent);
    cells_last_if(cells, node->parent != PROFIO_NO_NODE);
    cells_count(cells, "depth", node->depth);
    describe_function(cells, node->function);
    describe_amount(cells, "total_samples", "total", node->total);
    describe_amount(cells, "self_samples", "self", node->self);
    describe_amount(cells, "hidden_samples", "hidden", node->hidden);
    cells_real(cells, "total_share", share_of(node->total.weight, event_weight));
}

void describe_node_kind(struct cells *cells, const struct profio_node *node)
{
    cells_text(cells, "kind", node->function->task_key ? node->function->task_key : "function");
}

void describe_named_sample(struct cells *cells, const struct named_sample *sample)
{
    const struct profio_thread *thread = sample->stack.thread;
    cells_text(cells, "type", "stack");
    cells_text(cells, "event", sample->event->name);
    cells_signed(cells, "pid", thread->pid);
    cells_signed(cells, "tid", thread->tid);
    cells_signed(cells, "cpu", sample->stack.cpu);
    cells_signed(cells, "time_ns", sample->time_ns);
    cells_text(cells, "comm", thread->comm);
    cells_text(cells, "thread_name", thread->name);
    describe_amount(cells, "samples", "weight", sample->stack.amount);
    cells_text(cells, "mode", sample->kernel ? "kernel" : "user");
    cells_text(cells, "tags", sample->tags);
    cells_text(cells, "capture", sample->capture->path);
}

void describe_frame(struct cells *cells, const struct profio_frame *frame)
{
    describe_function_name(cells, frame->function);
    cells_text(cells, "image", frame->function->image);
    cells_hex(cells, "address", frame->address);
    cells_last_if(cells, frame->has_address);
    cells_count(cells, "offset", frame->address - frame->function->address);
    cells_last_if(cells, frame_has_offset(frame));
    describe_position(cells, frame->file, frame->line);
    cells_flag(cells, "inlined", frame->function->inlined);
}
