#include "tests/fuzz/sampling.h"

#include <elf.h>
#include <string.h>

enum {
    CODE = 0x10000000,
    STACK = 0x70000000,
    SAMPLES = 120,
    REGISTERS = 37,
    COPY_SIZE = 512,
    CHAIN_LENGTH = 5
};

static struct {
    uint8_t data[SAMPLES * 1024];
    size_t size;
    bool big_endian;
} capture;

static void put(uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        capture.data[capture.size++] =
            (uint8_t)(value >> 8 * (capture.big_endian ? width - 1 - i : i));
}

static void put_header(uint32_t type, size_t words)
{
    put(type, 4);
    put(2, 2);
    put(8 + 8 * words, 2);
}

static void put_event(bool has_copies)
{
    put_header(64, 16);
    put(1, 4);
    put(128, 4);
    uint64_t attributes[15] = {0, 1000, has_copies ? 0x3023 : 0x23};
    attributes[9] = has_copies ? ((uint64_t)1 << REGISTERS) - 1 : 0;
    for (size_t i = 0; i < 15; i++)
        put(attributes[i], 8);
}

static void put_path(void)
{
    memcpy(capture.data + capture.size, "/image\0", 8);
    capture.size += 8;
}

static void put_mapping(size_t size)
{
    put_header(1, 5);
    put(7, 4);
    put(7, 4);
    put(CODE, 8);
    put(size, 8);
    put(0, 8);
    put_path();
}

/* That of the seeds. Without one, such wild samples would make any image look like another build.
 */
static void put_build_id(void)
{
    put_header(67, 5);
    put(UINT32_MAX, 4);
    for (size_t i = 0; i < 24; i++)
        put(i < 20 ? 0x11 : 0, 1);
    put_path();
    put(0, 4);
}

static uint64_t next_address(uint32_t *seed, size_t size)
{
    *seed = *seed * 1664525 + 1013904223;
    return CODE + ((*seed >> 8) % size & ~(size_t)(*seed >> 30));
}

/* A register that is some machine's stack pointer or frame pointer leads into the copy. */
static void put_user_state(uint64_t pc, size_t word_size, uint32_t *seed, struct bytes image)
{
    uint16_t machine = load_u16(image.data + EI_NIDENT + 2, capture.big_endian);
    size_t counter = machine == EM_X86_64 || machine == EM_386      ? 8
                     : machine == EM_ARM                            ? 15
                     : machine == EM_AARCH64 || machine == EM_PPC64 ? 32
                                                                    : 0;
    uint64_t pointers =
        1u << 1 | 1u << 2 | 1u << 6 | 1u << 7 | 1u << 8 | 1u << 11 | 1u << 13 | 1u << 29 | 1u << 31;
    put(word_size / 4, 8);
    for (size_t i = 0; i < REGISTERS; i++)
        put(i == counter ? pc : pointers >> i & 1 ? STACK : next_address(seed, image.size), 8);
    put(COPY_SIZE, 8);
    for (size_t i = 0; i < COPY_SIZE; i += word_size)
        put(*seed >> 30 ? next_address(seed, image.size) : STACK + i + *seed % 64, word_size);
    put(COPY_SIZE, 8);
    next_address(seed, image.size);
}

struct bytes fuzz_sample_image(struct bytes image, unsigned choice)
{
    bool has_copies = choice % 2;
    uint32_t seed = choice;
    capture.size = 0;
    if (image.size < sizeof(Elf32_Ehdr))
        return (struct bytes){capture.data, 0};
    capture.big_endian = image.data[EI_DATA] == ELFDATA2MSB;
    put(0x32454c4946524550, 8);
    put(16, 8);
    put_event(has_copies);
    put_build_id();
    put_mapping(image.size);
    for (size_t i = 0; i < SAMPLES; i++) {
        uint64_t pc = next_address(&seed, image.size);
        put_header(9, 3 + (has_copies ? 3 + REGISTERS + COPY_SIZE / 8 : 2 + CHAIN_LENGTH));
        put(pc, 8);
        put(7, 4);
        put(7, 4);
        put(has_copies ? 0 : 2 + CHAIN_LENGTH, 8);
        if (has_copies) {
            put_user_state(pc, image.data[EI_CLASS] == ELFCLASS64 ? 8 : 4, &seed, image);
            continue;
        }
        put((uint64_t)-512, 8);
        put(pc, 8);
        for (size_t depth = 0; depth < CHAIN_LENGTH; depth++)
            put(next_address(&seed, image.size), 8);
    }
    return (struct bytes){capture.data, capture.size};
}
