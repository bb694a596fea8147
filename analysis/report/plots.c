#include "analysis/report/plots.h"

#include <string.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/core/parallel.h"
#include "analysis/core/process.h"

#define PLOT_FILE_LIMIT (64 * MIB)
static const double plot_timeout_s = 60.0;

typedef struct {
    block_t *block;
    const char *folder;
    const char *earlier_folder;
    GError *problem;
} drawing_t;

/* Paths are relative and of our own making, so no user's text reaches gnuplot's commands. */
static bool run_gnuplot(const plot_t *plot, const char *folder, const char *input, const char *png,
                        GError **error)
{
    g_autofree char *scripts = home_path("plots");
    g_autofree char *script = g_strdup_printf("%s/%s.gp", scripts, plot->script);
    g_autofree char *library = g_strconcat("GNUPLOT_LIB=", scripts, NULL);
    const process_t process = {
        .argv = ARGS("gnuplot", "-d", "-c", script, input, png, plot->argument),
        .env = ARGS(library, "LC_ALL=C.UTF-8"),
        .keep_locale = true,
        .cwd = folder,
        .timeout_s = plot_timeout_s,
    };
    return process_run(&process, NULL, error);
}

static bool run_dot(const plot_t *plot, const char *folder, const char *input, const char *png,
                    GError **error)
{
    g_autofree char *path = g_build_filename(folder, input, NULL);
    const process_t process = {
        .argv = ARGS("dot", "-Tpng", "-o", png, input), .cwd = folder, .timeout_s = plot_timeout_s};
    return file_write(path, plot->dot, strlen(plot->dot), error) &&
           process_run(&process, NULL, error);
}

static GBytes *read_inside(const char *folder, const char *name)
{
    g_autofree char *path = path_inside(folder, name, NULL);
    return path ? file_read(path, PLOT_FILE_LIMIT, NULL) : NULL;
}

static bool keep_earlier(const drawing_t *drawing, const char *input, const char *png,
                         const char *path)
{
    g_autoptr(GBytes) now = read_inside(drawing->folder, input);
    g_autoptr(GBytes) before = read_inside(drawing->earlier_folder, input);
    g_autoptr(GBytes) image = read_inside(drawing->earlier_folder, png);
    return now && before && image && g_bytes_equal(now, before) &&
           file_write(path, g_bytes_get_data(image, NULL), g_bytes_get_size(image), NULL);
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
    drawing_t *const drawing = &g_array_index((GArray *)context, drawing_t, index);
    const plot_t *const plot = &drawing->block->plot;
    if (!plot->dot && table_rows(plot->table) == 0) {
        g_set_error(&drawing->problem, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE, "its table has no rows");
        return true;
    }
    g_autofree char *png = g_strdup_printf("plots/%s.png", plot->name);
    g_autofree char *path = g_build_filename(drawing->folder, png, NULL);
    g_autofree char *input = plot->dot ? g_strdup_printf("plots/%s.dot", plot->name)
                                       : g_strdup_printf("tables/%s.csv", plot->table->name);
    if ((plot->dot ? run_dot : run_gnuplot)(plot, drawing->folder, input, png, &drawing->problem))
        return check_whole(drawing->folder, png, error);

    unlink(path);
    if (error_is(drawing->problem, PLAB_ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&drawing->problem));
        return false;
    }
    if (error_is(drawing->problem, PLAB_ERROR_UNAVAILABLE) &&
        keep_earlier(drawing, input, png, path))
        g_clear_error(&drawing->problem);
    return true;
}

bool plots_draw(report_t *report, const char *folder, const char *earlier_folder, GError **failure,
                GError **error)
{
    g_autoptr(GArray) drawings = g_array_new(false, false, sizeof(drawing_t));
    for (guint s = 0; s < report->sections->len; s++) {
        const section_t *const section = report->sections->pdata[s];
        for (guint b = 0; b < section->blocks->len; b++) {
            const drawing_t drawing = {&g_array_index(section->blocks, block_t, b), folder,
                                       earlier_folder, NULL};
            if (drawing.block->kind == BLOCK_PLOT && !drawing.block->plot.svg)
                g_array_append_val(drawings, drawing);
        }
    }
    const bool finished = parallel_run(drawings->len, draw, drawings, error);

    for (guint i = 0; i < drawings->len; i++) {
        const drawing_t *const drawing = &g_array_index(drawings, drawing_t, i);
        g_autoptr(GError) problem = drawing->problem;
        if (!problem)
            continue;
        const char *const name = drawing->block->plot.name;
        drawing->block->kind = BLOCK_WARNING;
        drawing->block->text = report_format(
            report,
            "The graph `%s` was not drawn: %s. `plab render` draws it without measuring again.",
            name, report_message(report, problem->message));
        if (!error_is(problem, PLAB_ERROR_UNAVAILABLE) && !*failure)
            set_machine_error(failure, "the graph %s was not drawn: %s", name, problem->message);
    }
    return finished;
}
