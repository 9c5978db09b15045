/* All of libprofio. */
#ifndef PROFIO_PROFIO_H
#define PROFIO_PROFIO_H

#include <profio/annotation.h>
#include <profio/calls.h>
#include <profio/common.h>
#include <profio/counters.h>
#include <profio/diff.h>
#include <profio/export.h>
#include <profio/fetcher.h>
#include <profio/filter.h>
#include <profio/flat.h>
#include <profio/images.h>
#include <profio/names.h>
#include <profio/profile.h>
#include <profio/query.h>
#include <profio/reader.h>
#include <profio/record.h>
#include <profio/rows.h>
#include <profio/stacks.h>
#include <profio/symbolizer.h>
#include <profio/text.h>
#include <profio/timeline.h>
#include <profio/trend.h>
#include <profio/writer.h>

#endif
