#include "traces/lib/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "traces/lib/accelsim/import.h"
#include "traces/lib/alloc.h"
#include "traces/lib/copy.h"
#include "traces/lib/output.h"
#include "traces/lib/slice.h"
#include "traces/lib/wlt/format.h"

// A file named .wlt counts too, so that damage to its start is reported as such.
static bool is_wlt(int descriptor, const char *path) {
    char start[WLT_MARK_SIZE];
    const char *extension = strrchr(path, '.');
    return (pread(descriptor, start, sizeof start, 0) == sizeof start &&
            memcmp(start, WLT_HEADER_START, sizeof start) == 0) ||
           (extension && strcmp(extension, ".wlt") == 0);
}

bool wlt_is_native(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool native = is_wlt(descriptor, path);
    close(descriptor);
    return native;
}

static wlt_reader *open_text(const wlt_text_source *source, wl_error *error) {
    FILE *file = wl_temporary_file(error);
    if (!file)
        return NULL;
    char *name = wl_format("the temporary copy of %s", source->path);
    wlt_writer *writer = wlt_writer_open(file, name, error);
    wlt_import(source, writer, error);
    wlt_reader *reader = NULL;
    if (wlt_writer_close(writer, NULL))
        reader = wlt_open_descriptor(dup(fileno(file)), source->path, false, error);
    free(name);
    fclose(file);
    return reader;
}

// Fills in the source's descriptor.
static wlt_reader *open_either(wlt_text_source source, wl_error *error) {
    if (!wl_outputs_spare(source.outputs, source.path, error))
        return NULL;
    source.descriptor = wlt_open_input(source.path, error);
    if (source.descriptor < 0)
        return NULL;
    if (is_wlt(source.descriptor, source.path))
        return wlt_open_descriptor(source.descriptor, source.path, source.salvage, error);
    wlt_reader *reader = open_text(&source, error);
    close(source.descriptor);
    return reader;
}

wlt_reader *wlt_open_source(const char *path, bool salvage, wl_error *error) {
    return wlt_open_source_sparing(path, salvage, NULL, error);
}

wlt_reader *wlt_open_source_sparing(const char *path, bool salvage, const char *const *outputs,
                                    wl_error *error) {
    return open_either((wlt_text_source){.path = path, .salvage = salvage, .outputs = outputs},
                       error);
}

wlt_reader *wlt_open_source_listing(const char *path, wl_bytes *files, wl_error *error) {
    wl_put_bytes(files, path, strlen(path) + 1);
    return open_either((wlt_text_source){.path = path, .files_read = files}, error);
}

static void write_source(const wlt_text_source *source, wlt_writer *writer, wl_error *error) {
    if (!is_wlt(source->descriptor, source->path)) {
        wlt_import(source, writer, error);
        return;
    }
    wlt_reader *reader =
        wlt_open_descriptor(dup(source->descriptor), source->path, source->salvage, error);
    if (reader)
        wlt_copy(reader, writer);
    wlt_close(reader);
}

bool wlt_convert(const char *path, bool salvage, const char *output_path, wlt_summary *summary,
                 wl_error *error) {
    int descriptor = wlt_open_input(path, error);
    if (descriptor < 0)
        return false;
    const char *const outputs[] = {output_path, NULL};
    wl_output output;
    if (wl_output_spares(output_path, path, error) && wl_output_open(&output, output_path, error)) {
        wlt_writer *writer = wlt_writer_open(output.file, output_path, error);
        write_source(&(wlt_text_source){descriptor, path, salvage, outputs, NULL}, writer, error);
        wlt_writer_close(writer, summary);
        wl_output_close(&output, error);
    }
    close(descriptor);
    return error->status == WL_OK;
}

bool wlt_convert_slice(const char *path, bool salvage, const char *kernels, const char *output_path,
                       wlt_summary *summary, wl_error *error) {
    const char *const outputs[] = {output_path, NULL};
    wlt_reader *reader = wlt_open_source_sparing(path, salvage, outputs, error);
    wl_output output;
    if (reader && wl_output_open(&output, output_path, error)) {
        wlt_writer *writer = wlt_writer_open(output.file, output_path, error);
        wlt_slice(reader, kernels, writer);
        wlt_writer_close(writer, summary);
        wl_output_close(&output, error);
    }
    wlt_close(reader);
    return error->status == WL_OK;
}
