// What the trace commands share with those that replay.
#pragma once

#include "traces/lib/reader.h"

// Says on stderr if the trace was salvaged or lacks blocks.
void warn_of_gaps(const char *trace, const wlt_summary *summary);
