#include "analysis/report/profile_view.h"

#include <string.h>

#include "analysis/report/writers.h"
#include "common/text.h"

#define WIDTH 1120.0
#define LETTER_WIDTH 7.3
#define NARROWEST 0.5
enum {
    ROW_HEIGHT = 19,
    DEPTH_LIMIT = 160,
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

char *flame_svg(const char *folded, const char *title)
{
    g_autofree char *text = g_utf8_make_valid(folded, -1);
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();
    g_autoptr(GArray) amounts = g_array_new(false, false, sizeof(double));
    g_autoptr(GString) boxes = g_string_new(NULL);
    flame_t flame = {.boxes = boxes};
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        char *const space = strrchr(lines.line, ' ');
        const double amount = space ? g_ascii_strtod(space, NULL) : 0.0;
        if (!space || !(amount > 0.0))
            continue;
        *space = '\0';
        g_ptr_array_add(stacks, lines.line);
        g_array_append_val(amounts, amount);
        flame.total += amount;
    }
    for (guint i = 0; i < stacks->len; i++) {
        add_stack(&flame, stacks->pdata[i]);
        flame.position += g_array_index(amounts, double, i);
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
