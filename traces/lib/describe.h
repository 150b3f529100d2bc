// A trace as text for people. Both fail only through the reader's error.
#pragma once

#include <stdio.h>

#include "traces/lib/reader.h"

// All that the file discloses but for its instructions and addresses. Reads no block.
bool wlt_describe(wlt_reader *reader, FILE *file);
// Every code, event and executed instruction. Equal text means equal content.
bool wlt_dump(wlt_reader *reader, FILE *file);
