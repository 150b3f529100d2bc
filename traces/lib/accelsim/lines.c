#include "traces/lib/accelsim/lines.h"

#include <archive.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "traces/lib/accelsim/scan.h"
#include "traces/lib/alloc.h"
#include "traces/lib/printable.h"

enum { READ_SIZE = 32 << 10, MAX_LINE = 1 << 20, QUOTED_LENGTH = 40 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

// Takes over `cause`. Messages quote the trace, so they are made printable here.
static bool fail_at_line(wlt_lines *lines, char *cause, bool cut) {
    wlt_outcome *outcome = lines->outcome;
    if (outcome->error->status == WL_OK)
        outcome->cut = cut;
    char *message = wl_format("%s:%" PRIu64 ": %s%s", lines->name, WL_MAX(lines->number, 1),
                              cut ? "cut short: " : "", cause);
    char *printable = wl_printable(message);
    wl_fail(outcome->error, WL_BAD_TRACE, "%s", printable);
    free(printable);
    free(message);
    free(cause);
    return false;
}

bool wlt_line_fail(wlt_lines *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause = wl_vformat(format, arguments);
    va_end(arguments);
    return fail_at_line(lines, cause, lines->unterminated && lines->number == lines->unterminated);
}

bool wlt_line_cut(wlt_lines *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause = wl_vformat(format, arguments);
    va_end(arguments);
    return fail_at_line(lines, cause, true);
}

bool wlt_line_expected(wlt_lines *lines, const char *what, const char *at) {
    if (!*at)
        return wlt_line_fail(lines, "expected %s, but the line ends", what);
    return wlt_line_fail(lines, "expected %s, but found '%.*s'", what,
                         (int)WL_MIN(wlt_token_length(at), QUOTED_LENGTH), at);
}

struct archive *wlt_new_archive(void) {
    struct archive *archive = wl_allocated(archive_read_new());
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive;
}

const char *wlt_archive_fault(struct archive *archive) {
    const char *fault = archive_error_string(archive);
    return fault ? fault : "the compressed data ends early";
}

static la_ssize_t read_extent(struct archive *archive, void *context, const void **data) {
    wlt_lines *lines = context;
    wlt_extent *extent = &lines->extent;
    ssize_t count = pread(extent->descriptor, lines->input, WL_MIN(extent->size, READ_SIZE),
                          (off_t)extent->offset);
    if (count < 0) {
        archive_set_error(archive, errno, "%s", strerror(errno));
        return ARCHIVE_FATAL;
    }
    extent->offset += (uint64_t)count;
    extent->size -= (uint64_t)count;
    *data = lines->input;
    return count;
}

// Moves the unread text to the front of the buffer, and adds to it.
static bool refill(wlt_lines *lines) {
    size_t kept = lines->end - lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, kept);
    if (lines->capacity <= kept + READ_SIZE) {
        lines->capacity *= 2;
        lines->buffer = wl_resize(lines->buffer, lines->capacity, 1);
    }
    la_ssize_t count = archive_read_data(lines->archive, lines->buffer + kept, READ_SIZE);
    lines->start = 0;
    lines->end = kept + (size_t)WL_MAX(count, 0);
    lines->buffer[lines->end] = '\0';
    lines->drained = count <= 0;
    return count >= 0 || wlt_line_cut(lines, "%s", wlt_archive_fault(lines->archive));
}

wlt_lines *wlt_lines_open(wlt_extent extent, char *name, wlt_outcome *outcome) {
    wlt_lines *lines = wl_alloc(1, sizeof *lines);
    *lines = (wlt_lines){.text = "", .name = name, .outcome = outcome, .extent = extent};
    lines->archive = wlt_new_archive();
    lines->input = wl_resize(NULL, READ_SIZE, 1);
    lines->capacity = 2 * READ_SIZE;
    lines->buffer = wl_resize(NULL, lines->capacity, 1);
    lines->buffer[0] = '\0';
    struct archive_entry *entry;
    int status = archive_read_open(lines->archive, lines, NULL, read_extent, NULL);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(lines->archive, &entry);
    if (status == ARCHIVE_EOF)
        lines->drained = true;
    else if (status != ARCHIVE_OK)
        wlt_line_cut(lines, "%s", wlt_archive_fault(lines->archive));
    else if (refill(lines) && strncmp(lines->buffer, byte_order_mark, strlen(byte_order_mark)) == 0)
        lines->start = strlen(byte_order_mark);
    return lines;
}

void wlt_lines_close(wlt_lines *lines) {
    if (!lines)
        return;
    archive_read_free(lines->archive);
    close(lines->extent.descriptor);
    free(lines->input);
    free(lines->buffer);
    free(lines->name);
    free(lines);
}

// The end of the line at `start`, reading on as far as needed. NULL if there is no line.
static char *find_line_end(wlt_lines *lines) {
    while (lines->outcome->error->status == WL_OK) {
        char *end = strchrnul(lines->buffer + lines->start, '\n');
        if (*end)
            return end;
        if (end != lines->buffer + lines->end || lines->end - lines->start > MAX_LINE) {
            lines->number++;
            wlt_line_fail(lines, "not a text trace: a line holds a zero byte or is over 1 MiB");
        } else if (!lines->drained) {
            refill(lines);
        } else if (lines->start == lines->end) {
            break;
        } else {
            lines->unterminated = lines->number + 1;
            return end;
        }
    }
    return NULL;
}

bool wlt_next_line(wlt_lines *lines) {
    for (char *end; (end = find_line_end(lines));) {
        const char *text = lines->buffer + lines->start;
        lines->start = (size_t)(end - lines->buffer) + (*end == '\n');
        lines->number++;
        wlt_skip_blanks(&text);
        if (text == end)
            continue;
        while (wlt_is_blank(end[-1]))
            end--;
        *end = '\0';
        lines->text = text;
        lines->length = (size_t)(end - text);
        return true;
    }
    lines->text = "";
    lines->length = 0;
    return false;
}
