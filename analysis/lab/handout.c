/* The student's copy of a lab's two texts, and the doubts that keep a lab from being handed out. */
#include "analysis/lab/handout.h"

#include "analysis/core/command_line.h"
#include "analysis/core/writer.h"
#include "analysis/formats/sheet/markdown.h"
#include "analysis/lab/exercises.h"

static void add_doubt(GString *doubts, const lab_t *lab, const char *file, size_t line,
                      const char *text)
{
    list_append(doubts, "\n", "%s/%s:%zu: %s", lab->folder, file, line, text);
}

/* Editors turn two hyphens into a dash, and people type one too few. */
#define DASHES "(?:-|\xE2\x80\x93|\xE2\x80\x94)+"

/* `shown` is what students would see of `whole`, one line of the sheet. */
static const char *doubt_of_line(const char *whole, const char *shown, bool follows_a_key)
{
    static pattern_t key_opening = {.source = "(?i)(<|&lt;) ?!? ?" DASHES " *key *:"};
    static pattern_t opening = {.source = "(?<!`)<!--"};
    static pattern_t closing = {.source = "--> *$"};
    if (pattern_matches(&opening, shown))
        return "this comment never ends, so students would see it; end it with -->";
    if (pattern_matches(&key_opening, shown))
        return "students would see this key; start it with <!-- and put a space or a new line "
               "before that";
    if (follows_a_key && pattern_matches(&closing, shown) && pattern_matches(&closing, whole))
        return "an earlier --> has ended the key, so students would see the rest of it; remove one";
    return NULL;
}

/* A comment whose end is mistyped runs on to the end of the next, and hides what lies between. */
static size_t line_of_run_on_comment(const char *sheet)
{
    for (const char *at = sheet; (at = strstr(at, "<!--")); at += strlen("<!--")) {
        const char *const next = strstr(at + 1, "<!--");
        const bool is_quoted = at > sheet && at[-1] == '`';
        if (is_quoted || !next || g_strstr_len(at, next - at, "-->"))
            continue;
        size_t line = 1;
        for (const char *before = sheet; before < at; before++)
            line += *before == '\n';
        return line;
    }
    return 0;
}

static void doubt_comments(GString *doubts, const lab_t *lab)
{
    static pattern_t key = {.source = "(?i)<!--\\s*key *:"};
    const size_t run_on = line_of_run_on_comment(lab->sheet);
    if (run_on) {
        add_doubt(doubts, lab, LAB_SHEET_FILE, run_on,
                  "this comment is still open where the next one starts; end it with -->");
        return;
    }
    g_autofree char *whole_text = g_strdup(lab->sheet);
    g_autofree char *shown_text = markdown_without_comments(lab->sheet);
    lines_t whole = {.rest = whole_text};
    bool follows_a_key = false;
    for (lines_t shown = {.rest = shown_text}; lines_next(&shown) && lines_next(&whole);) {
        follows_a_key = *shown.line != '#' && (follows_a_key || pattern_matches(&key, whole.line));
        const char *const doubt = doubt_of_line(whole.line, shown.line, follows_a_key);
        if (doubt)
            add_doubt(doubts, lab, LAB_SHEET_FILE, shown.number, doubt);
    }
}

/* In "1,500, 2,500", "1,5 2,5" and a lone "1,500", a comma may be part of a number. */
static bool has_doubtful_commas(const char *list)
{
    static pattern_t tight_comma = {.source = "\\d,\\d"};
    static pattern_t other_separator = {.source = "[ \\t;]"};
    static pattern_t thousands = {.source = "^\\d{1,3}(,\\d{3})(,\\d{1,2},\\d{3})*$"};
    return pattern_matches(&tight_comma, list) &&
           (pattern_matches(&other_separator, list) || pattern_matches(&thousands, list));
}

bool lab_check_doubts(const lab_t *lab, GError **error)
{
    g_autoptr(GString) doubts = g_string_new(NULL);
    EACH (const ini_section_t, section, lab->sections) {
        EACH (const ini_entry_t, entry, section->entries) {
            const bool lists_numbers =
                IS_ONE_OF(entry->key, "values", "sizes") && !g_str_equal(section->kind, "case");
            if (lists_numbers && has_doubtful_commas(entry->value))
                add_doubt(doubts, lab, LAB_SETTINGS_FILE, entry->line,
                          "each comma here starts a new value; write numbers as 1500 or 1.5, with "
                          "a comma and a space between them");
            if (entry->doubtful_line)
                add_doubt(doubts, lab, LAB_SETTINGS_FILE, entry->doubtful_line,
                          "this looks like a key, but its indent makes it part of the line above; "
                          "remove the indent, or join the two lines");
        }
    }
    doubt_comments(doubts, lab);
    return doubts->len == 0 || fail_input(error, "%s", doubts->str);
}

/* Where every cell is worked out or predicted, a reading would give the answer away. */
static bool has_cell_to_read(const lab_answer_t *answer)
{
    /* The cells of a layout's trusted answer do not have these formulas. */
    if (answer->is_prediction || ini_find(answer->section, "formula") ||
        ini_find(answer->section, "right"))
        return false;
    EACH (const lab_cell_t, cell, answer->cells) {
        if (cell->formulas->len == 0)
            return true;
    }
    return false;
}

/* What is not listed here stays back, so a new key cannot leak. */
static bool is_for_students(const lab_t *lab, const ini_section_t *section, const char *key)
{
    if (g_str_equal(section->kind, "lab"))
        return IS_ONE_OF(key, "studies", "set", "results", "files", "functions");
    if (strcmp(section->kind, "answer") != 0)
        return true;
    if (IS_ONE_OF(key, "reading", "sort", "row", "range", "fraction"))
        return has_cell_to_read(FIND_BY(lab->answers, const lab_answer_t, id, section->name));
    return IS_ONE_OF(key, "question", "label", "aliases", "unit", "points", "person", "data",
                     "graphs", "predict", "baseline");
}

char *handout_choices(const char *choices)
{
    static pattern_t spellings = {.source = "\\|[^,]*"};
    g_autofree char *bare = pattern_replace(&spellings, choices, "");
    g_auto(GStrv) names = ini_split(bare, ",");
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    EACH (char, name, names)
        g_ptr_array_add(sorted, name);
    texts_sort(sorted);
    return texts_join(sorted, ", ", ", ");
}

static void append_section(GString *text, const lab_t *lab, const ini_section_t *section)
{
    EACH (const ini_entry_t, entry, section ? section->entries : NULL) {
        if (is_for_students(lab, section, entry->key))
            g_string_append_printf(text, "%s%s%s%s = %s\n", entry->key, entry->selector ? "[" : "",
                                   entry->selector ? entry->selector : "",
                                   entry->selector ? "]" : "", entry->value);
        g_autofree char *choices =
            g_str_equal(entry->key, "choices") ? handout_choices(entry->value) : NULL;
        if (choices)
            g_string_append_printf(text, "choices = %s\n", choices);
    }
}

static char *settings_text(const lab_t *lab)
{
    GString *const text = g_string_new("# The student's copy: what to measure, and where each "
                                       "reading is.\n\n");
    g_string_append_printf(text, "[lab]\nname = %s\nhandout = yes\n", lab->name);
    append_section(text, lab, FIND_BY(lab->sections, const ini_section_t, kind, "lab"));
    EACH (const ini_section_t, section, lab->sections) {
        if (IS_ONE_OF(section->kind, "lab", "layout") || ini_find(section, "prompt"))
            continue;
        g_string_append_printf(text, "\n[%s %s]\n", section->kind, section->name);
        append_section(text, lab, section);
    }
    return g_string_free(text, false);
}

/* An earlier handout may hold a file that has since been made private, or a solution. */
static bool check_target(const char *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, NULL);
    if (!g_file_test(folder, G_FILE_TEST_EXISTS) || (names && !*names))
        return true;
    return fail_input(error, "%s is there already; remove it, or give --out a new folder", folder);
}

/* `plab measure` refuses what only a shell could do, which students should not be first to see. */
static bool check_commands(const lab_t *lab, GError **error)
{
    EACH (const lab_program_t, program, lab->programs) {
        EACH (const ini_entry_t, entry, program->section->entries) {
            if (IS_ONE_OF(entry->key, LAB_COMMAND_KEYS) &&
                !arena_strv(lab->arena, command_line_split(entry->value, error)))
                return fail_at(error, "%s/" LAB_SETTINGS_FILE ":%zu: ", lab->folder, entry->line);
        }
    }
    return true;
}

static bool copy_starting_files(const lab_t *lab, const char *folder, GError **error)
{
    EACH (const lab_exercise_t, exercise, lab->exercises) {
        g_autofree char *from = path_inside(folder, exercise->edit, error);
        g_autofree char *to = g_build_filename(folder, EXERCISE_START_FOLDER, exercise->edit, NULL);
        if (!from || !folder_copy(from, to, error))
            return false;
    }
    return true;
}

bool handout_write(const lab_t *lab, const char *folder, GError **error)
{
    static pattern_t gaps = {.source = "\n\n\n+"};
    if (!lab_can_mark(lab, error) || !lab_check_doubts(lab, error) ||
        !check_target(folder, error) || !check_commands(lab, error) ||
        !lab_prove_copy(lab, FILES_FOR_STUDENTS, error))
        return false;
    g_autofree char *settings = settings_text(lab);
    g_autofree char *visible = markdown_without_comments(lab->sheet);
    g_autofree char *sheet = pattern_replace(&gaps, visible, "\n\n");
    g_autoptr(writer_t) writer = writer_open(folder, error);
    return writer && writer_add_text(writer, LAB_SETTINGS_FILE, settings, error) &&
           (!*sheet || writer_add_text(writer, LAB_SHEET_FILE, sheet, error)) &&
           lab_copy_files(lab, FILES_FOR_STUDENTS, writer_draft(writer), error) &&
           copy_starting_files(lab, writer_draft(writer), error) && writer_commit(writer, error);
}
