#include "formats/format.h"

#define FORMATS(X) X(pmclog) X(sb1250) X(xlr) X(bperf) X(btrc) X(perf)

#define DECLARE(name) extern const struct format name##_format;
#define LIST(name) &name##_format,

FORMATS(DECLARE)

const struct format *const format_table[] = {FORMATS(LIST) NULL};
