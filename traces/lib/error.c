#include "traces/lib/error.h"

#include <stdarg.h>
#include <stdlib.h>

#include "traces/lib/alloc.h"

bool wl_fail(wl_error *error, wl_status status, const char *format, ...) {
    if (error->status != WL_OK)
        return false;
    va_list arguments;
    va_start(arguments, format);
    *error = (wl_error){status, wl_vformat(format, arguments)};
    va_end(arguments);
    return false;
}

bool wl_fail_also(wl_error *error, wl_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = wl_vformat(format, arguments);
    va_end(arguments);
    if (error->status == WL_OK) {
        *error = (wl_error){status, line};
        return false;
    }
    char *joined = wl_format("%s\n%s", error->message, line);
    free(error->message);
    free(line);
    error->message = joined;
    return false;
}

void wl_error_clear(wl_error *error) {
    free(error->message);
    *error = (wl_error){0};
}
