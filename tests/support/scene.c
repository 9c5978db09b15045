#include "tests/support/scene.h"

struct scene scene_of(const char *source, const char *flags)
{
    struct scene scene = {
        build_source("app", X86_64, text("-static -Wl,-e,main %s", flags), source),
        recording_new()};
    record_load(scene.recording, scene.app, "/app", 0, 0);
    return scene;
}

uint64_t at_text(struct scene scene, const char *function, const char *part)
{
    return instruction_with(scene.app, function, part)->address;
}

uint64_t behind(struct scene scene, const char *function, const char *part)
{
    return instruction_with(scene.app, function, part)[1].address;
}

const char *stacks(struct scene scene, const char *options)
{
    return sorted(output("profio export --to folded --samples %s -r $T %s", options,
                         recording_save(scene.recording)));
}

const char *chain_ledger(const char *options)
{
    return pick(at(document("profio report %s -r $T $T/capture", options), "events.0.chains"),
                "whole cut broken unchecked repaired");
}
