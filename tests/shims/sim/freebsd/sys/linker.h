/* Stands in for FreeBSD's header; see kldsym(2). */
#include <stddef.h>

#define KLDSYM_LOOKUP 1

struct kld_sym_lookup {
    int version;
    char *symname;
    unsigned long symvalue;
    size_t symsize;
};

int kldsym(int file, int command, void *data);
