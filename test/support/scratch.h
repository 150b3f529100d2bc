// Files for tests. Each test is a process of its own, with its own scratch folder; the folder and
// all that these functions return go away when the test ends. Any failure fails the test.
#pragma once

#include <stddef.h>

typedef struct {
    char *data; // followed by a zero byte
    size_t size;
} file_content;

// The path of a name in the scratch folder. "" gives the folder itself.
__attribute__((format(printf, 1, 2))) const char *scratch_path(const char *format, ...);
// Both make any folders that `name` needs, and return its path.
const char *scratch_write(const char *name, const char *text);
const char *scratch_write_bytes(const char *name, const void *data, size_t size);
// Frees `memory` when the test ends, and returns it.
void *scratch_keep(void *memory);
__attribute__((format(printf, 1, 2))) const char *scratch_format(const char *format, ...);

file_content read_file(const char *path);
// The path of a name under $WARPLINE_REFERENCE. Skips the test where that is not set.
__attribute__((format(printf, 1, 2))) const char *reference_path(const char *format, ...);

void assert_contains(const char *text, const char *part);
