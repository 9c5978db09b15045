/* Gives libFuzzer the target that FUZZ_TARGET names. With no name, it lists them and their seeds.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static const struct fuzz_target *chosen;
static const char *folder;

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's own signature */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    folder = getenv("FUZZ_FOLDER");
    for (chosen = fuzz_targets; chosen->name; chosen++) {
        if (!name)
            printf("%s %s\n", chosen->name, chosen->seeds);
        else if (folder && strcmp(chosen->name, name) == 0)
            return 0;
    }
    exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((struct bytes){data, size}, folder);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return chosen->change
               ? chosen->change((struct fuzz_room){data, size, room}, seed, LLVMFuzzerMutate)
               : LLVMFuzzerMutate(data, size, room);
}
