/*
 * A handed-in results folder, damaged anywhere in raw/, rendered as a grader would.
 *
 * Every study that the releases stored becomes a folder of its own. An input chooses one file of
 * one of them and a few edits of it, or its loss. The checksums are then made to fit, so that
 * nearly all inputs get into the study. It runs from the top of the source.
 */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/catalogue/studies.h"
#include "analysis/core/files.h"
#include "analysis/measure/study.h"
#include "analysis/report/writers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    const char *folder;
    const char *study; /* its folder under raw/ */
    GPtrArray *files;  /* their paths; those of JSON twice over, as most of the logic is there */
} victim_t;

static scratch_t scratch;
static arena_t *arena;
static GPtrArray *victims;

static void clean_up(void)
{
    scratch_close(&scratch);
    arena_free(arena);
}

static void add_victim(const char *raw, const char *study)
{
    victim_t *const victim = ARENA_NEW(arena, victim_t, 1);
    victim->folder =
        arena_take(arena, scratch_folder(&scratch, arena_format(arena, "%u", victims->len), NULL));
    victim->files = arena_pointers(arena);
    const char *const copy = victim->study =
        arena_format(arena, "%s/raw/%s", victim->folder, study);
    const char *const record_path = arena_format(arena, "%s/" RAW_RECORD, copy);
    if (!folder_copy(arena_format(arena, "%s/%s", raw, study), copy, NULL) ||
        !folder_copy(arena_format(arena, "%s/format.json", raw),
                     arena_format(arena, "%s/raw/format.json", victim->folder), NULL))
        abort();
    g_autoptr(json_t) record = json_read(record_path, RAW_JSON_LIMIT, NULL);

    json_object_del(record, "commands");
    json_save(record, record_path, NULL);
    g_auto(folder_walk_t) walk = folder_walk(copy);
    while (folder_next(&walk)) {
        for (int i = 0; walk.is_file && i < (g_str_has_suffix(walk.name, ".json") ? 2 : 1); i++)
            g_ptr_array_add(victim->files, arena_text(arena, walk.path));
    }
    g_ptr_array_add(victims, victim);
}

static void set_up(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    arena = arena_new();
    victims = arena_pointers(arena);
    if (!scratch_open(&scratch, NULL) || atexit(clean_up) != 0)
        abort();
    EACH (const char, name, ARGS("format1.tar.gz", "format2.tar.xz", "format3.tar.xz")) {
        g_autofree char *root = scratch_folder(&scratch, name, NULL);
        const process_t tar = {
            .argv = ARGS("tar", "-xf", arena_format(arena, "tests/releases/%s", name), "-C", root)};
        if (!process_run(&tar, NULL, NULL))
            abort();
        g_auto(folder_walk_t) walk = folder_walk(root);
        while (folder_next(&walk)) {
            g_autofree char *parent = g_path_get_dirname(walk.path);
            if (walk.is_folder && g_str_has_suffix(parent, "/raw"))
                add_victim(parent, walk.name);
        }
    }
}

typedef struct {
    const uint8_t *data;
    size_t left;
} choices_t;

/* From 0 to below `count`; 0 once the input is used up. */
static size_t choose(choices_t *choices, size_t count)
{
    size_t value = 0;
    for (size_t range = 1; range < count && choices->left > 0; range <<= 8, choices->left--)
        value = value << 8 | *choices->data++;
    return value % MAX(count, 1);
}

static json_t *hostile_value(choices_t *choices)
{
    static const char *const values[] = {
        "null",        "0",          "-1",   "0.5",       "1e308", "-1e308",
        "1e-300",      "4294967296", "true", "\"\"",      "\"0\"", "\"999999999\"",
        "\"`|<%s%n\"", "[]",         "[[]]", "[0, 0, 0]", "{}"};
    return json_loads(values[choose(choices, G_N_ELEMENTS(values))], JSON_DECODE_ANY, NULL);
}

/* Goes down some way, and replaces or removes what it finds. */
static void edit_json(json_t *node, choices_t *choices)
{
    while (json_array_size(node) + json_object_size(node) > 0) {
        const size_t index = choose(choices, json_array_size(node) + json_object_size(node));
        void *member = json_object_iter(node);
        for (size_t i = 0; member && i < index; i++)
            member = json_object_iter_next(node, member);
        json_t *const child = member ? json_object_iter_value(member) : json_array_get(node, index);
        if (json_array_size(child) + json_object_size(child) > 0 && choose(choices, 6) < 5) {
            node = child;
            continue;
        }
        const bool removes = choose(choices, 5) == 4;
        if (member && removes)
            json_object_del(node, json_object_iter_key(member));
        else if (member)
            json_object_iter_set_new(node, member, hostile_value(choices));
        else if (removes)
            json_array_remove(node, index);
        else
            json_array_set_new(node, index, hostile_value(choices));
        return;
    }
}

static char *damaged(const char *original, choices_t *choices)
{
    g_autoptr(json_t) json = json_loads(original, 0, NULL);
    GString *const text = g_string_new(original);
    while (choices->left > 0 && text->len > 0) {
        const size_t at = json ? 0 : choose(choices, text->len);
        if (json)
            edit_json(json, choices);
        else if (choose(choices, 2))
            text->str[at] = "09 \n=-(.x"[choose(choices, 9)];
        else
            g_string_erase(text, (gssize)at, (gssize)choose(choices, text->len - at + 1));
        choose(choices, 2); /* so that every turn uses some of the input */
    }
    char *const edited = g_string_free(text, json != NULL);
    return json ? json_print(json) : edited;
}

static void renew_checksums(const victim_t *victim)
{
    g_autofree char *path = g_build_filename(victim->study, RAW_RECORD, NULL);
    g_autoptr(json_t) record = json_read(path, RAW_JSON_LIMIT, NULL);
    json_object_set_new(record, "checksums", raw_checksums(victim->study, NULL));
    json_dump_file(record, path, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!victims)
        set_up();
    choices_t choices = {data, MIN(size, 64)};
    const victim_t *const victim = victims->pdata[choose(&choices, victims->len)];
    const char *const path = victim->files->pdata[choose(&choices, victim->files->len)];
    const bool is_lost = choose(&choices, 16) == 15;
    g_autofree char *original = NULL;
    size_t bytes = 0;
    g_file_get_contents(path, &original, &bytes, NULL);
    g_autofree char *text = damaged(original, &choices);
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    if (is_lost)
        unlink(path);
    const bool is_record = g_str_has_suffix(path, "/" RAW_RECORD);
    if (!is_record)
        renew_checksums(victim);

    g_autoptr(report_t) report = studies_render(all_studies(), victim->folder, NULL);
    if (!report)
        abort();
    const char *const damage = g_hash_table_lookup(report->damage, strrchr(victim->study, '/') + 1);
    if (damage && !is_record && !is_lost && strstr(damage, RAW_MEASURED " has no checksum"))
        abort(); /* this input never reached the study */
    EACH (const table_t, table, report->tables)
        g_free(csv_from_table(table));
    g_free(page_markdown(report, NULL));
    g_free(terminal_from_report(report, NULL, 80));
    g_file_set_contents_full(path, original, (gssize)bytes, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    if (!is_record)
        renew_checksums(victim);
    return 0;
}
