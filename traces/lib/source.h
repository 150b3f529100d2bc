// Opens whatever a user names as a trace.
#pragma once

#include "traces/lib/reader.h"

// Opens a .wlt file, or imports Accel-Sim text (a list, its folder or a tarball) into a temporary
// file that goes away with the reader. With `salvage`, a trace that was cut short yields the whole
// kernels before the cut instead of an error.
wlt_reader *wlt_open_source(const char *path, bool salvage, wl_error *error);
