#include "formats/format_table.h"

/* Those with a magic number come first, as that spares the others their bids. */
#define FORMATS(X) X(perf) X(pmclog) X(sb1250) X(xlr) X(bperf) X(btrc)

#define DECLARE(name) extern const struct format name##_format;
#define LIST(name) &name##_format,

FORMATS(DECLARE)

const struct format *const format_table[] = {FORMATS(LIST) NULL};
