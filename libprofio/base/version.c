#include <profio/common.h>

const char *profio_version(void)
{
    return PROFIO_VERSION;
}
