/* The guest's only program. It loads the module that the kernel's command line names. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    syscall(SYS_finit_module, open(getenv("module"), O_RDONLY), "", 0);
    for (;;)
        pause();
}
