#include "views/core/idle.h"

#include "base/text.h"

enum role {
    ROLE_NOT_LOOKED_UP,
    ROLE_NONE,
    ROLE_IDLE_LOOP,    /* only an idle CPU runs it */
    ROLE_IDLE_BY_NAME, /* in the idle task it is part of that loop */
    ROLE_INTERRUPT
};

static bool has_any_part(const char *name, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

static enum role role_of_name(const char *name)
{
    static const char *const loops[] = {
        /* Linux */
        "do_idle", "cpu_startup_entry", "cpu_idle_loop", "default_idle", "default_idle_call",
        "arch_cpu_idle", "cpuidle_enter_state", "native_safe_halt", "pv_native_safe_halt",
        "intel_idle", "mwait_idle", "poll_idle", "acpi_idle_do_entry", "cpu_do_idle", "r4k_wait",
        "__r4k_wait",
        /* FreeBSD */
        "sched_idletd", "cpu_idle", "cpu_idle_hlt", "cpu_idle_mwait", "cpu_idle_acpi",
        "cpu_idle_spin", "acpi_cpu_idle", "acpi_cpu_idle_mwait", "acpi_cpu_c1"};
    static const char *const interrupt_parts[] = {
        "softirq",      "interrupt",   "sysvec_",      "do_IRQ",  "do_irq",
        "handle_irq",   "irq_handler", "irq_exit",     "el1_irq", "__irq_svc",
        "irq_dispatch", "irq_event",   "lapic_handle", "intr_"};
    static const char *const idle_parts[] = {"idle",
                                             "halt",
                                             "mwait",
                                             "_wait_irqoff",
                                             "snooze",
                                             "cstate",
                                             "hypercall_sched_op",
                                             "local_irq_enable",
                                             "cpu_suspend",
                                             "cede_processor",
                                             "enabled_wait"};
    return text_is_among(name, loops, COUNT_OF(loops))                      ? ROLE_IDLE_LOOP
           : has_any_part(name, interrupt_parts, COUNT_OF(interrupt_parts)) ? ROLE_INTERRUPT
           : has_any_part(name, idle_parts, COUNT_OF(idle_parts))           ? ROLE_IDLE_BY_NAME
                                                                            : ROLE_NONE;
}

static enum role role_of(const struct idle_finder *finder, const struct ranking *ranking,
                         uint32_t rank)
{
    if (finder->roles[rank] == ROLE_NOT_LOOKED_UP) {
        const char *name = ranking_at(ranking, rank)->name;
        finder->roles[rank] = (uint8_t)(name ? role_of_name(name) : ROLE_NONE);
    }
    return (enum role)finder->roles[rank];
}

bool idle_finder_init(struct idle_finder *finder, size_t rank_count)
{
    finder->roles = calloc(rank_count + 1, 1);
    return finder->roles != NULL;
}

/* For a sample of the idle task whose chain shows neither the idle loop nor an interrupt. FreeBSD
 * handles interrupts in threads of their own. Linux does so in whatever task is running, so there
 * only a kernel without names is taken to be idle. */
static bool is_idle_by_default(const struct profio_profile *profile, const struct ranking *ranking,
                               const struct profio_capture *capture, const struct stack *stack)
{
    const struct profio_function *function = stack_function(profile, stack);
    const struct profile_image *image = function_image(profile, function);
    return text_compare(capture->system, "Linux") != 0 ||
           (!ranking_at(ranking, ranking->ranks[function->id])->name &&
            (!image || image->is_kernel));
}

bool stack_is_idle(const struct idle_finder *finder, const struct profio_profile *profile,
                   const struct ranking *ranking, const struct stack *stack)
{
    const struct context *context = stack_context(profile, stack);
    const struct profio_thread *thread = context_thread(profile, context);
    const struct profio_capture *capture = profio_profile_capture(profile, context->capture);
    bool is_idle_task = task_is_idle(capture, thread->pid, thread->comm);
    for (size_t i = 0; i < stack_depth(stack); i++) {
        const struct profio_function *function =
            location_function(profile, stack_location(profile, stack, i));
        if (function_is_of_program(function))
            break;
        enum role role =
            function->kernel ? role_of(finder, ranking, ranking->ranks[function->id]) : ROLE_NONE;
        if (role == ROLE_INTERRUPT)
            return false;
        if (role == ROLE_IDLE_LOOP || (role == ROLE_IDLE_BY_NAME && is_idle_task))
            return true;
    }
    return is_idle_task && is_idle_by_default(profile, ranking, capture, stack);
}

void idle_finder_free(struct idle_finder *finder)
{
    free(finder->roles);
}
