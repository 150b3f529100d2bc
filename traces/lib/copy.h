// Writes again all that a reader holds.
#pragma once

#include "traces/lib/writer.h"

// The reader and the writer must share their wl_error.
bool wlt_copy(wlt_reader *reader, wlt_writer *writer);
