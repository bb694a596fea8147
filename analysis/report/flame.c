/* The sampler's stacks, folded into lines and drawn as flames. */
#include "analysis/report/profile_view.h"

#include "analysis/report/writers.h"

#define WIDTH 1120.0
#define LETTER_WIDTH 7.3
#define NARROWEST 0.5
enum {
    ROW_HEIGHT = 19,
    DEPTH_LIMIT = 160,
    FLAME_NAME_BYTES = 300,
};

/* A box that has begun, and ends when a stack comes that does not have it. */
typedef struct {
    const char *name;
    double start;
} box_t;

typedef struct {
    GString *boxes;
    double total;
    double position;
    size_t depth;
    size_t deepest;
    box_t open[DEPTH_LIMIT];
} flame_t;

static void append_text(GString *svg, const char *text)
{
    g_autofree char *plain = terminal_escape(text);
    g_autofree char *safe = g_markup_escape_text(plain, -1);
    g_string_append(svg, safe);
}

/* Warm and light, and the same for a name wherever it stands. What is no function is grey. */
static const char *colour_of(const char *name)
{
    static const char *const colours[] = {"#f5cf80", "#f3b97a", "#f8dd9c", "#f0a988", "#f6c6a0"};
    return *name == '(' ? "#d9dde0" : colours[g_str_hash(name) % G_N_ELEMENTS(colours)];
}

static void append_label(GString *svg, const char *name, double x, long y, double width)
{
    const long room = (long)((width - 6.0) / LETTER_WIDTH);
    if (room < 3)
        return;
    const bool fits = g_utf8_strlen(name, -1) <= room;
    g_autofree char *label = fits ? g_strdup(name) : g_utf8_substring(name, 0, room - 1);
    g_string_append_printf(svg, "<text x=\"%.1f\" y=\"%ld\">", x + 3.0, y + ROW_HEIGHT - 6);
    append_text(svg, label);
    g_string_append_printf(svg, "%s</text>", fits ? "" : "…");
}

static void close_box(flame_t *flame)
{
    const box_t box = flame->open[--flame->depth];
    const double share = (flame->position - box.start) / flame->total;
    if (!(share * WIDTH >= NARROWEST))
        return;
    flame->deepest = MAX(flame->deepest, flame->depth + 1);
    const double x = WIDTH * box.start / flame->total;
    const long y = -(long)(flame->depth + 1) * ROW_HEIGHT;
    g_string_append(flame->boxes, "<g><title>");
    append_text(flame->boxes, box.name);
    g_string_append_printf(flame->boxes,
                           ": %.1f%%</title><rect x=\"%.1f\" y=\"%ld\" width=\"%.1f\" "
                           "height=\"%d\" fill=\"%s\" stroke=\"#fff\" stroke-width=\"0.5\"/>",
                           100.0 * share, x, y, share * WIDTH, ROW_HEIGHT, colour_of(box.name));
    append_label(flame->boxes, box.name, x, y, share * WIDTH);
    g_string_append(flame->boxes, "</g>\n");
}

static void add_stack(flame_t *flame, char *frames)
{
    size_t depth = 0;
    for (const char *name; depth < DEPTH_LIMIT && (name = strsep(&frames, ";")); depth++) {
        if (depth < flame->depth && strcmp(flame->open[depth].name, name) == 0)
            continue;
        while (flame->depth > depth)
            close_box(flame);
        flame->open[flame->depth++] = (box_t){name, flame->position};
    }
    while (flame->depth > depth)
        close_box(flame);
}

char *flame_svg(const GArray *folds, const char *title)
{
    g_autoptr(GString) boxes = g_string_new(NULL);
    flame_t flame = {.boxes = boxes};
    EACH (const fold_t, fold, folds)
        flame.total += fmax(fold->microseconds, 0.0);
    EACH (const fold_t, fold, folds) {
        if (!(fold->microseconds > 0.0))
            continue;
        add_stack(&flame, fold->frames);
        flame.position += fold->microseconds;
    }
    add_stack(&flame, NULL);

    const long height = (long)MAX(flame.deepest, 1) * ROW_HEIGHT;
    GString *const svg = g_string_new(NULL);
    g_string_printf(svg,
                    "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 %ld %.0f %ld\" "
                    "font-family=\"monospace\" font-size=\"12\" role=\"img\" aria-label=\"",
                    -height, WIDTH, height);
    append_text(svg, title);
    g_string_append_printf(svg, "\">\n%s</svg>\n", boxes->str);
    return g_string_free(svg, false);
}

/* With the separator lowest, so that all stacks under one function stand together. */
static int compare_folds(const void *a, const void *b)
{
    const unsigned char *left = (const unsigned char *)((const fold_t *)a)->frames;
    const unsigned char *right = (const unsigned char *)((const fold_t *)b)->frames;
    for (; *left && *left == *right; left++)
        right++;
    return (*left == ';' ? 1 : *left) - (*right == ';' ? 1 : *right);
}

/* Long names are cut, and shorter where a huge profile would otherwise not fit in memory. */
static long name_limit(const GArray *stacks)
{
    size_t frames = 1;
    EACH (const sampled_stack_t, stack, stacks)
        frames += stack->places->len;
    return (long)CLAMP(RAW_FILE_LIMIT / frames, 1, FLAME_NAME_BYTES);
}

static char *frames_of(const sampled_stack_t *stack, long name_bytes)
{
    g_autoptr(GString) frames = g_string_new(NULL);
    for (guint i = stack->places->len; i-- > 0;) {
        const char *const name = ((const place_t *)stack->places->pdata[i])->function->name;
        for (const char *at = name; *at && at - name < name_bytes; at = g_utf8_next_char(at)) {
            const gunichar letter =
                g_unichar_iscntrl(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at);
            g_string_append_unichar(frames, letter == ';' ? ':' : letter);
        }
        g_string_append(frames, i ? ";" : "");
    }
    return g_utf8_make_valid(frames->str, -1);
}

/* Sorted, each once, in whole microseconds. */
static GArray *fold_stacks(arena_t *arena, const GArray *stacks)
{
    const long name_bytes = name_limit(stacks);
    GArray *const all = arena_array(arena, sizeof(fold_t));
    EACH (const sampled_stack_t, stack, stacks)
        APPEND(all, fold_t, arena_take(arena, frames_of(stack, name_bytes)), 1e6 * stack->seconds);
    g_array_sort(all, compare_folds);
    GArray *const folds = arena_array(arena, sizeof(fold_t));
    EACH (fold_t, fold, all) {
        if (fold_index + 1 < all->len && g_str_equal(fold->frames, fold[1].frames))
            fold[1].microseconds += fold->microseconds;
        else
            APPEND(folds, fold_t, fold->frames, rint(fold->microseconds));
    }
    return folds;
}

void profile_show_flames(section_t *section, const profile_t *profile, const char *name)
{
    const char *const caption = "Flame graph of the CPU time";
    const char *const file = phrase("plots/%s.folded", name);
    g_autoptr(arena_t) arena = arena_new();
    const GArray *const folds = fold_stacks(arena, profile->recording->stacks);
    GString *const lines = arena_string(arena);
    EACH (const fold_t, fold, folds)
        g_string_append_printf(lines, "%s %.0f\n", fold->frames, fold->microseconds);
    report_file(section->report, file, lines->str);
    g_autofree char *svg = flame_svg(folds, caption);
    section_plot(section, (plot_t){.name = name, .svg = svg, .caption = caption});
    section_text(section,
                 "Each box is a function, on top of its caller and as wide as its share of the "
                 "time; from left to right they are in alphabetical order. Point at one for its "
                 "whole name and share. The stacks are in `%s`, in microseconds.",
                 file);
}
