// Imports the blocks of one kernel's file, grouped or raw.
#pragma once

#include "traces/lib/accelsim/catalog.h"
#include "traces/lib/accelsim/header.h"

// Reads on from where wlt_read_header stopped, and writes one launch.
bool wlt_import_kernel(wlt_lines *lines, const wlt_header *header, wlt_catalog *catalog);
