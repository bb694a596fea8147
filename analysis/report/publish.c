#include "analysis/report/publish.h"

#include "analysis/core/results.h"
#include "analysis/core/subject.h"
#include "analysis/report/writers.h"

#define PLOT_FILE_LIMIT (64 * MIB)
static const double plot_timeout_s = 60.0;

typedef struct {
    arena_t *arena; /* the report's; it is drawn on another thread, which has no phrases */
    block_t *block;
    const char *folder;
    const char *earlier_folder;
    double rows; /* of its table: the largest are begun first, so that the CPUs finish together */
    GError *problem;
} drawing_t;

static bool save(const char *folder, const char *name, const char *text, GError **error)
{
    return folder_put(folder, name, text, strlen(text), error);
}

/* Paths are relative and of our own making, so no user's text reaches gnuplot's commands. */
static bool run_tool(drawing_t *drawing, const char *input, const char *png)
{
    arena_t *const arena = drawing->arena;
    const plot_t *const plot = &drawing->block->plot;
    const char *const scripts = arena_take(arena, home_path("plots"));
    const char *const script = arena_format(arena, "%s/%s.gp", scripts, plot->script);
    const process_t gnuplot = {
        .argv = ARGS("gnuplot", "-d", "-c", script, input, png, plot->argument),
        .env = ARGS(arena_format(arena, "GNUPLOT_LIB=%s", scripts), "LC_ALL=C.UTF-8"),
        .keep_locale = true,
        .cwd = drawing->folder,
        .timeout_s = plot_timeout_s,
    };
    const process_t dot = {.argv = ARGS("dot", "-Tpng", "-o", png, input),
                           .cwd = drawing->folder,
                           .timeout_s = plot_timeout_s};
    if (plot->dot && !save(drawing->folder, input, plot->dot, &drawing->problem))
        return false;
    return process_run(plot->dot ? &dot : &gnuplot, NULL, &drawing->problem);
}

static GBytes *read_inside(const char *folder, const char *name)
{
    g_autofree char *path = path_inside(folder, name, NULL);
    return path ? file_read(path, PLOT_FILE_LIMIT, NULL) : NULL;
}

static bool keep_earlier(const drawing_t *drawing, const char *input, const char *png)
{
    g_autoptr(GBytes) now = read_inside(drawing->folder, input);
    g_autoptr(GBytes) before = read_inside(drawing->earlier_folder, input);
    g_autoptr(GBytes) image = read_inside(drawing->earlier_folder, png);
    return now && before && image && g_bytes_equal(now, before) &&
           folder_put(drawing->folder, png, g_bytes_get_data(image, NULL), g_bytes_get_size(image),
                      NULL);
}

/* gnuplot exits with 0 on a full disk. A whole PNG ends in this chunk. */
static bool check_whole(const char *folder, const char *png, GError **error)
{
    static const char end[] = "IEND\xAE\x42\x60\x82";
    g_autoptr(GBytes) image = read_inside(folder, png);
    size_t size = 0;
    const char *const bytes = image ? g_bytes_get_data(image, &size) : NULL;
    if (bytes && size >= strlen(end) && memcmp(bytes + size - strlen(end), end, strlen(end)) == 0)
        return true;
    return fail_machine(error, "%s was not written whole; check free space", png);
}

static bool draw(size_t index, void *context, GError **error)
{
    drawing_t *const drawing = ITEM_AT((GArray *)context, index);
    const plot_t *const plot = &drawing->block->plot;
    if (!plot->dot && table_rows(plot->table) == 0) {
        g_set_error(&drawing->problem, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE, "its table has no rows");
        return true;
    }
    arena_t *const arena = drawing->arena;
    const char *const png = arena_format(arena, "plots/%s.png", plot->name);
    const char *const input = plot->dot ? arena_format(arena, "plots/%s.dot", plot->name)
                                        : arena_format(arena, "tables/%s.csv", plot->table->name);
    if (run_tool(drawing, input, png))
        return check_whole(drawing->folder, png, error);

    unlink(arena_path(arena, drawing->folder, png));
    if (error_is(drawing->problem, PLAB_ERROR_INTERRUPTED))
        return fail_from(error, drawing->problem);
    if (error_is(drawing->problem, PLAB_ERROR_UNAVAILABLE) && keep_earlier(drawing, input, png))
        g_clear_error(&drawing->problem);
    return true;
}

/* From the CSV files in folder/tables, side by side. */
static bool plots_draw(report_t *report, const char *folder, const char *earlier_folder,
                       GError **failure, GError **error)
{
    g_autoptr(GArray) drawings = g_array_new(false, false, sizeof(drawing_t));
    EACH (const section_t, section, report->sections) {
        EACH (block_t, block, section->blocks) {
            if (block->kind == BLOCK_PLOT && !block->plot.svg)
                APPEND(drawings, drawing_t, report->arena, block, folder, earlier_folder,
                       block->table ? (double)table_rows(block->table) : 0.0, NULL);
        }
    }
    SORT_BY(drawings, drawing_t, rows, SORT_FALLING);
    const bool finished = parallel_run(drawings->len, draw, drawings, error);

    EACH (const drawing_t, drawing, drawings) {
        g_autoptr(GError) problem = drawing->problem;
        if (!problem)
            continue;
        const char *const name = drawing->block->plot.name;
        drawing->block->kind = BLOCK_WARNING;
        drawing->block->text = phrase(
            "The graph `%s` was not drawn: %s. `plab render` draws it without measuring again.",
            name, phrase_message(problem->message));
        if (!error_is(problem, PLAB_ERROR_UNAVAILABLE) && !*failure)
            set_machine_error(failure, "the graph %s was not drawn: %s", name, problem->message);
    }
    return finished;
}

static void add_data_kinds(json_t *kinds, const raw_t *raw)
{
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        const json_t *const workload = raw_workload(raw, workload_names[i]);
        const char *const kind =
            g_str_equal(json_get_text(workload, "data"), "real") ? "real" : "synthetic";
        const char *const earlier = json_get_text(kinds, workload_names[i]);
        if (workload)
            json_set_text(kinds, workload_names[i],
                          *earlier && !g_str_equal(earlier, kind) ? "real+synthetic" : kind);
    }
}

json_t *manifest_gather(const char *results_dir)
{
    g_autoptr(json_t) manifest =
        json_pack("{s:s, s:i, s:s, s:n, s:{}, s:{}, s:[], s:{}}", "format", RESULTS_FORMAT,
                  "format_version", RESULTS_FORMAT_VERSION, "program_version", PLAB_VERSION,
                  "machine", "tools", "data", "files", "studies");
    g_autofree char *folder = g_build_filename(results_dir, "raw", NULL);
    g_auto(GStrv) names = folder_list(folder, NULL);
    EACH (const char, name, names) {
        g_autoptr(raw_t) raw = raw_open(results_dir, name, NULL);
        if (!raw)
            continue;
        json_object_del(raw->record, "checksums");
        /* Imported numbers were not measured on the machine that read them in. */
        if (g_str_equal(name, "imported"))
            json_object_del(raw->record, "machine");
        json_t *const machine = json_at(raw->record, "machine");
        if (machine && json_is_null(json_at(manifest, "machine")))
            json_object_set(manifest, "machine", machine);
        json_object_update(json_at(manifest, "tools"), json_at(raw->record, "tools"));
        add_data_kinds(json_at(manifest, "data"), raw);
        json_object_set(json_at(manifest, "studies"), name, raw->record);
    }
    return g_steal_pointer(&manifest);
}

static const char *const subfolders[] = {"tables", "plots"};

static bool save_tables(report_t *report, const char *draft, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(subfolders); i++) {
        if (!folder_make(phrase("%s/%s", draft, subfolders[i]), error))
            return false;
    }
    EACH (const table_t, table, report->tables) {
        g_autofree char *csv = csv_from_table(table);
        if (!save(draft, phrase("tables/%s.csv", table->name), csv, error))
            return false;
    }
    GHashTableIter files;
    g_hash_table_iter_init(&files, report->files);
    for (void *name, *text; g_hash_table_iter_next(&files, &name, &text);) {
        if (!save(draft, name, text, error))
            return false;
    }
    return true;
}

/* Everything in tables/ and plots/, as relative paths. */
static json_t *list_files(const char *folder)
{
    json_t *const files = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(subfolders); i++) {
        const char *const path = phrase("%s/%s", folder, subfolders[i]);
        g_auto(GStrv) names =
            g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : folder_list(path, NULL);
        EACH (const char, name, names)
            json_array_append_new(files, json_string_nocheck(phrase("%s/%s", subfolders[i], name)));
    }
    return files;
}

bool publish(report_t *report, const char *draft, const char *earlier_folder, GError **failure,
             GError **error)
{
    g_autoptr(json_t) manifest = manifest_gather(draft);
    if (!save_tables(report, draft, error) ||
        !plots_draw(report, draft, earlier_folder, failure, error))
        return false;
    json_object_set_new(manifest, "files", list_files(draft));

    g_autofree char *markdown = page_markdown(report, manifest);
    g_autofree char *html = html_from_markdown(markdown, draft);
    return save(draft, "report.md", markdown, error) && save(draft, "report.html", html, error) &&
           json_save(manifest, phrase("%s/manifest.json", draft), error);
}
