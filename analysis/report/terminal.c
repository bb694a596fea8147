#include "analysis/report/writers.h"

#include <md4c.h>
#include <sys/ioctl.h>

enum {
    /* A longer cell, such as a C++ name, pushes its own row out instead of widening every row. */
    PADDED_WIDTH_LIMIT = 48,
    READABLE_WIDTH = 100,
    LISTED_LINES = 12,
};

char *terminal_escape(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *const safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar letter = g_utf8_get_char(at);
        g_string_append_unichar(safe, g_unichar_iscntrl(letter) && letter != '\n' ? ' ' : letter);
    }
    return g_string_free(safe, false);
}

/* The heading, and rows `first` up to `first + count`. */
static void append_table(GString *screen, const table_t *table, size_t first, size_t count)
{
    g_autoptr(arena_t) arena = arena_new();
    const GPtrArray *const lines = table_show(arena, table, first, count);
    long *const widths = ARENA_NEW(arena, long, table->column_count + 1);
    EACH (GArray, line, lines) {
        EACH (shown_cell_t, cell, line) {
            cell->text = g_strdelimit(arena_take(arena, terminal_escape(cell->text)), "\n", ' ');
            widths[cell_index] =
                CLAMP(g_utf8_strlen(cell->text, -1), widths[cell_index], PADDED_WIDTH_LIMIT);
        }
    }
    EACH (const GArray, line, lines) {
        GString *const row = arena_string(arena);
        EACH (const shown_cell_t, cell, line) {
            const int padding = (int)MAX(widths[cell_index] - g_utf8_strlen(cell->text, -1), 0);
            g_string_append_printf(row, "%*s%s%*s  ", cell->is_words ? 0 : padding, "", cell->text,
                                   cell->is_words ? padding : 0, "");
        }
        g_string_append_printf(screen, "%s\n", g_strchomp(row->str));
    }
}

char *terminal_from_table(const table_t *table)
{
    GString *const screen = g_string_new(NULL);
    append_table(screen, table, 0, SIZE_MAX);
    return g_string_free(screen, false);
}

static int skip_block(MD_BLOCKTYPE type G_GNUC_UNUSED, void *detail G_GNUC_UNUSED,
                      void *plain G_GNUC_UNUSED)
{
    return 0;
}

static int skip_span(MD_SPANTYPE type G_GNUC_UNUSED, void *detail G_GNUC_UNUSED,
                     void *plain G_GNUC_UNUSED)
{
    return 0;
}

static int keep_text(MD_TEXTTYPE type G_GNUC_UNUSED, const MD_CHAR *text, MD_SIZE size, void *plain)
{
    g_string_append_len(plain, text, size);
    return 0;
}

char *terminal_from_markdown(const char *paragraph)
{
    const MD_PARSER parser = {.enter_block = skip_block,
                              .leave_block = skip_block,
                              .enter_span = skip_span,
                              .leave_span = skip_span,
                              .text = keep_text};
    g_autoptr(GString) plain = g_string_new(NULL);
    md_parse(paragraph, (MD_SIZE)strlen(paragraph), &parser, plain);
    return terminal_escape(plain->str);
}

/* `start` goes before the first line; the lines after it are indented. */
static void append_paragraph(GString *screen, const char *start, const char *markdown, size_t width)
{
    g_autofree char *plain = terminal_from_markdown(markdown);
    g_auto(GStrv) words = g_strsplit_set(plain, " \n", -1);
    g_string_append(screen, start);
    size_t column = strlen(start);
    EACH (const char, word, words) {
        const size_t length = (size_t)g_utf8_strlen(word, -1);
        const bool is_full = word_index > 0 && width > 0 && column + 1 + length > width;
        const char *const gap = is_full ? "\n  " : word_index > 0 ? " " : "";
        g_string_append_printf(screen, "%s%s", gap, word);
        column = (is_full ? strlen("  ") : column + strlen(gap)) + length;
    }
    g_string_append_c(screen, '\n');
}

/* The page has the rest of a long one. */
static void append_listing(GString *screen, const char *text)
{
    g_autofree char *safe = g_strchomp(terminal_escape(text));
    g_auto(GStrv) lines = g_strsplit(safe, "\n", LISTED_LINES + 1);
    for (size_t i = 0; lines[i]; i++)
        g_string_append_printf(screen, "    %s\n", i < LISTED_LINES ? lines[i] : "...");
}

static void leave_gap(GString *screen)
{
    if (screen->len > 0 && !g_str_has_suffix(screen->str, "\n\n"))
        g_string_append_c(screen, '\n');
}

static void append_section(GString *screen, const section_t *section, size_t width)
{
    const bool is_titled = section->screen & SCREEN_HEADLINE;
    g_autofree char *title = terminal_escape(section->title);
    if (is_titled)
        g_string_append_printf(screen, "%s\n", title);
    if (is_titled && section->headline)
        append_paragraph(screen, "  ", section->headline, width);
    EACH (const block_t, block, section->blocks) {
        if (!block->is_on_screen)
            continue;
        if (block->kind == BLOCK_TABLE) {
            leave_gap(screen);
            append_table(screen, block->table, block->first_row, block->row_count);
            leave_gap(screen);
        } else if (block->kind == BLOCK_LISTING) {
            append_listing(screen, block->text);
        } else {
            const char *const label = block->kind == BLOCK_WARNING ? "Note: " : "";
            append_paragraph(screen, phrase("%s%s", is_titled ? "  " : "", label), block->text,
                             width);
        }
    }
}

char *terminal_from_report(const report_t *report, const char *study, size_t width)
{
    GString *const screen = g_string_new(NULL);
    EACH (const section_t, section, report->sections) {
        if (!study || g_strcmp0(section->study, study) == 0)
            append_section(screen, section, width);
    }
    if (g_str_has_suffix(screen->str, "\n\n"))
        g_string_truncate(screen, screen->len - 1);
    return g_string_free(screen, false);
}

size_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? MIN(size.ws_col, READABLE_WIDTH) : 0;
}
