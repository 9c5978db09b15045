/* A separate file, because the C library's ELF types clash with those of elftoolchain's libelf. */
#include "symbols/locate/host.h"

#ifdef __linux__
#include <link.h>
#include <sys/auxv.h>
#endif

struct bytes host_vdso(void)
{
#ifdef __linux__
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (header && header->e_shoff)
        return (struct bytes){(const uint8_t *)header,
                              header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
#endif
    return (struct bytes){0};
}
