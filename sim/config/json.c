// Configs as JSON: files, the built-in presets, and the resolved config in results.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/json.h"
#include "sim/config/load.h"
#include "sim/config/value.h"
#include "traces/lib/alloc.h"

enum { MAX_FILE_BYTES = 1 << 20, MAX_DEPTH = 8, MAX_FAULTS = 50 };

const preset presets[] = {
#include "presets.inc"
    {NULL, NULL},
};

const preset *preset_find(const char *name) {
    for (const preset *known = presets; known->name; known++)
        if (strcasecmp(known->name, name) == 0)
            return known;
    return NULL;
}

const char *preset_for_sm_version(unsigned sm_version) {
    static const struct {
        unsigned from;
        const char *name;
    } eras[] = {{90, "h100"}, {86, "rtx3070"}, {80, "a100"}, {75, "rtx2060"}, {70, "qv100"}};
    for (size_t i = 0; i < WL_COUNT_OF(eras); i++)
        if (sm_version >= eras[i].from)
            return eras[i].name;
    return sm_version ? "titanx" : "qv100";
}

typedef struct {
    gpu_config *config;
    const char *name;
    const char *cursor; // cJSON keeps no positions, so each key is found again in the text
    unsigned line, faults;
    cJSON *seen; // the keys so far, with whether each was given a number of its own
    wl_error *error;
} layer;

static void move_to(layer *reading, const char *position) {
    for (; reading->cursor < position; reading->cursor++)
        reading->line += *reading->cursor == '\n';
}

static void move_to_key(layer *reading, const char *key) {
    char *quoted = wl_format("\"%s\"", key);
    const char *found = strstr(reading->cursor, quoted);
    if (found)
        move_to(reading, found + strlen(quoted));
    free(quoted);
}

// A list's items are joined by commas.
static char *text_of(const cJSON *value) {
    if (cJSON_IsString(value) || cJSON_IsNull(value))
        return wl_format("%s", value->valuestring ? value->valuestring : "");
    char *text = cJSON_PrintUnformatted(value), *kept = text;
    for (const char *at = text; *at; at++)
        if (!cJSON_IsArray(value) || !strchr("[]\"", *at))
            *kept++ = *at;
    *kept = '\0';
    return text;
}

static void apply_leaf(layer *reading, const char *key, const cJSON *value) {
    char *place = wl_format("%s:%u", reading->name, reading->line), *text = text_of(value);
    if (cJSON_HasObjectItem(reading->seen, key))
        reading->faults +=
            !wl_fail_also(reading->error, WL_BAD_USAGE, "%s: %s is given twice", place, key);
    else if (config_set(reading->config, key, text, place, reading->error))
        cJSON_AddBoolToObject(reading->seen, key, strcasecmp(text, "auto") != 0);
    else
        reading->faults++;
    free(place);
    free(text);
}

static void apply_object(layer *reading, const cJSON *object, const char *prefix, int depth) {
    for (const cJSON *item = object->child; item && reading->faults < MAX_FAULTS;
         item = item->next) {
        move_to_key(reading, item->string);
        char *key = wl_format("%s%s%s", prefix, depth ? "." : "", item->string);
        if (cJSON_IsObject(item) && depth < MAX_DEPTH)
            apply_object(reading, item, key, depth + 1);
        else
            apply_leaf(reading, key, item);
        free(key);
    }
}

static void refuse_both(const layer *reading, const char *ways, const char *sets) {
    if (cJSON_IsTrue(cJSON_GetObjectItem(reading->seen, ways)) &&
        cJSON_IsTrue(cJSON_GetObjectItem(reading->seen, sets)))
        wl_fail_also(reading->error, WL_BAD_USAGE,
                     "%s: give only one of %s and %s; the size decides the other", reading->name,
                     ways, sets);
}

static void refuse_syntax(layer *reading, const char *text, const char *stop) {
    // cJSON stops on, or just after, the first character that it cannot take.
    const char *before = stop;
    while (before > text && strchr(" \t\r\n}]", *before))
        before--;
    const char *cause = "this is not valid JSON";
    if (text[strspn(text, " \t\r\n")] == '\0')
        cause = "the file is empty";
    else if (*before == ',' && before < stop)
        cause = "JSON allows no comma after the last item";
    else if (strstr(text, "-gpgpu_"))
        cause = "configs are JSON, and this looks like a gpgpusim.config";
    else if (*stop == '/' || *stop == '#' || (stop > text && strchr("/#", stop[-1])))
        cause = "JSON allows no comments";
    move_to(reading, *before == ',' ? before : stop);
    wl_fail_also(reading->error, WL_BAD_USAGE, "%s:%u: %s", reading->name, reading->line, cause);
}

static void apply_text(gpu_config *config, const char *name, const char *text, wl_error *error) {
    layer reading = {config, name, text, 1, 0, cJSON_CreateObject(), error};
    const char *stop = text;
    cJSON *root = cJSON_ParseWithOpts(text, &stop, true);
    if (!root)
        refuse_syntax(&reading, text, stop);
    else if (!cJSON_IsObject(root))
        wl_fail_also(error, WL_BAD_USAGE, "%s:1: a config is a JSON object, in braces", name);
    else
        apply_object(&reading, root, "", 0);
    refuse_both(&reading, "l1.ways", "l1.sets");
    refuse_both(&reading, "l2.ways", "l2.sets");
    cJSON_Delete(root);
    cJSON_Delete(reading.seen);
}

static void apply_file(gpu_config *config, const char *path, wl_error *error) {
    FILE *file = fopen(path, "rb");
    char *text = wl_alloc(MAX_FILE_BYTES + 2, 1);
    size_t size = file ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        wl_fail_also(error, WL_BAD_USAGE,
                     "%s: not a preset (see 'warpline config list'), and as a file: %s", path,
                     strerror(errno));
    else if (size > MAX_FILE_BYTES)
        wl_fail_also(error, WL_BAD_USAGE, "%s: larger than the 1 MiB that a config may be", path);
    else if (strlen(text) < size)
        wl_fail_also(error, WL_BAD_USAGE, "%s: holds zero bytes; save it as UTF-8 text", path);
    else
        apply_text(config, path, text, error);
    free(text);
    if (file)
        fclose(file);
}

bool config_load(gpu_config *config, const char *source, wl_error *error) {
    const preset *known = preset_find(source);
    if (known) {
        config_defaults(config);
        apply_text(config, known->name, known->json, error);
    } else {
        apply_file(config, source, error);
    }
    return error->status == WL_OK;
}

static cJSON *value_to_json(const parameter *row, const void *field) {
    char *text = value_text(row, field);
    cJSON *value;
    if (row->kind == VALUE_CAPACITIES) {
        value = cJSON_CreateArray();
        for (char *rest = text, *item; (item = strsep(&rest, ","));)
            cJSON_AddItemToArray(value, cJSON_CreateString(item));
    } else if (row->kind == VALUE_CAPACITY || row->kind == VALUE_CHOICE ||
               row->kind == VALUE_TEXT || strcmp(text, "auto") == 0) {
        value = cJSON_CreateString(text);
    } else {
        value = cJSON_CreateRaw(text);
    }
    free(text);
    return value;
}

cJSON *config_to_json(const gpu_config *config) {
    cJSON *root = cJSON_CreateObject();
    for (const parameter *row = parameters; row < parameters + parameter_count; row++) {
        char *path = wl_format("%s", row->key), *rest = path, *name = strsep(&rest, ".");
        cJSON *group = root;
        for (; rest; name = strsep(&rest, "."))
            group = json_group(group, name);
        cJSON_AddItemToObject(group, name, value_to_json(row, parameter_field(row, config)));
        free(path);
    }
    cJSON *opcodes = json_group(root, "opcodes");
    for (size_t i = 0; i < config->opcode_count; i++)
        cJSON_AddStringToObject(opcodes, config->opcodes[i].opcode,
                                unit_name(config->opcodes[i].unit));
    return root;
}
