/* One student's grade in words: on a terminal, and as the page that is handed back. */
#include "analysis/class/class.h"
#include "analysis/core/writer.h"
#include "analysis/report/writers.h"

#define PAGE_TITLE "# Feedback for "
enum {
    NAMED_EMPTY_LIMIT = 4, /* more empty answers in one question are only counted */
    DETAIL_LETTERS = 600,
    FILE_NAME_LETTERS = 50,
};

static bool is_just_empty(const mark_t *mark)
{
    return mark->verdict == VERDICT_MISSING && mark->points > 0 && !mark->is_awarded &&
           !mark->comment;
}

/* The answers of one question that are just empty. */
typedef struct {
    size_t count;
    double points;
    const mark_t *first;
} empties_t;

static empties_t empties_of(const grade_t *grade, const char *part)
{
    empties_t empties = {0};
    EACH (const mark_t, mark, grade->marks) {
        if (strcmp(mark->part, part) != 0 || !is_just_empty(mark))
            continue;
        empties.first = empties.count++ ? empties.first : mark;
        empties.points += mark->points;
    }
    return empties;
}

/* On a terminal */

static void append_tally(GString *text, const char *title, tally_t tally)
{
    g_string_append_printf(text, "%s: %s of %s", title, EXACT(tally.score), EXACT(tally.max_score));
    for (verdict_t verdict = 0; tally.count && verdict < VERDICT_COUNT; verdict++)
        g_string_append_printf(text, "%s%zu %s", verdict ? ", " : " (", tally.verdicts[verdict],
                               verdict_name(verdict));
    g_string_append(text, tally.count ? ").\n" : ".\n");
}

static void append_note(GString *text, const char *note)
{
    g_string_append_printf(text, "Note: %s", note);
    g_string_append(text, strchr(".?!", text->str[text->len - 1]) ? "\n" : ".\n");
}

char *feedback_summary(const student_t *student)
{
    const grade_t *const grade = student->grade;
    GString *const text = arena_string(grade->arena);
    EACH (const char, notice, grade->notices)
        append_note(text, notice);
    const tally_t brief = grade_tally_kind(grade, MARK_SHORT);
    if (brief.count)
        append_tally(text, "Short answers, apart from the score", brief);
    const tally_t tally = grade_tally(grade, NULL);
    append_tally(text, "Score", tally);
    const double total = student_total(student);
    if (isnan(total) && grade->withheld)
        g_string_append_printf(text, "No total: %s.\n", grade->withheld);
    else if (!isnan(total) && (total != tally.score || student->total.points != tally.max_score))
        g_string_append_printf(text, "Total, with a person's marks: %s of %s.\n", EXACT(total),
                               ROUNDED(student->total.points));
    return text->str;
}

char *feedback_detail(arena_t *arena, const mark_t *mark)
{
    GString *const detail = arena_string(arena);
    if (mark->kind != MARK_CODE || !mark->is_awarded)
        g_string_append(detail, mark->detail);
    if (mark->is_awarded)
        list_append(detail, "; ", "%s %s of %s",
                    mark->kind == MARK_CODE ? "it earns" : "a person gave it", EXACT(mark->awarded),
                    EXACT(mark->points));
    if (mark->comment)
        list_append(detail, "; ", "%s", mark->comment);
    return detail->str;
}

/* In the order of the screen. */
typedef enum {
    SHELF_WRONG,
    SHELF_UNDECIDED,
    SHELF_MISSING,
    SHELF_FOR_PERSON,
    SHELF_EARNING,
    SHELF_COUNT,
} shelf_t;

static shelf_t shelf_of(const mark_t *mark)
{
    if (mark->verdict == VERDICT_MISSING)
        return SHELF_MISSING;
    if (mark->kind & MARKS_GIVEN)
        return SHELF_FOR_PERSON;
    if (verdict_earns(mark->verdict))
        return SHELF_EARNING;
    return mark->verdict == VERDICT_WRONG ? SHELF_WRONG : SHELF_UNDECIDED;
}

static void append_mark(GString *text, const grade_t *grade, const mark_t *mark)
{
    const empties_t empties = is_just_empty(mark) ? empties_of(grade, mark->part) : (empties_t){0};
    if (empties.count > NAMED_EMPTY_LIMIT && mark != empties.first)
        return;
    g_autoptr(GString) detail = g_string_new(feedback_detail(grade->arena, mark));
    g_string_replace(detail, "\n", "\n                 ", 0);
    const char *verdict =
        shelf_of(mark) == SHELF_FOR_PERSON ? "for a person" : verdict_name(mark->verdict);
    g_string_append_printf(text, "%-13s  %s  (%s)", mark->kind == MARK_CODE ? "code" : verdict,
                           mark->name, detail->str);
    if (empties.count > NAMED_EMPTY_LIMIT)
        g_string_append_printf(text, ", and %zu more of %s", empties.count - 1,
                               mark->cell ? mark->cell->answer->question->name : mark->part);
    g_string_append_c(text, '\n');
}

/* A handout has no formulas, so it can tell what is filled in, and not what is right. */
static void append_own_check(GString *text, const grade_t *grade)
{
    EACH (const char, notice, grade->notices)
        append_note(text, notice);
    if (grade->withheld)
        append_note(text, grade->withheld);
    size_t counts[SHELF_COUNT] = {0};
    EACH (const mark_t, mark, grade->marks)
        counts[shelf_of(mark)]++;
    g_string_append_printf(text,
                           "%zu to correct, %zu unreadable, %zu missing, %zu filled in. A handout "
                           "has no key, so calculations are not checked.\n",
                           counts[SHELF_WRONG], counts[SHELF_UNDECIDED], counts[SHELF_MISSING],
                           counts[SHELF_EARNING]);
}

char *feedback_text(const class_t *class, const student_t *student)
{
    const grade_t *const grade = student->grade;
    const bool is_own = class->marking.lab->is_handout;
    g_autoptr(GString) text = g_string_new(NULL);
    for (shelf_t shelf = 0; shelf < (is_own ? SHELF_FOR_PERSON : SHELF_COUNT); shelf++) {
        EACH (const mark_t, mark, grade->marks) {
            if (shelf_of(mark) == shelf && (grade->contents->len || mark->is_awarded))
                append_mark(text, grade, mark);
        }
    }
    EACH (const char, flag, student->flags)
        append_note(text, flag);
    if (is_own)
        append_own_check(text, grade);
    else
        g_string_append(text, feedback_summary(student));
    return arena_take(class->arena, terminal_escape(text->str));
}

/* The page */

static void append_text(GString *page, const char *before, const char *text)
{
    if (!text || !*text)
        return;
    g_autofree char *safe = markdown_escape(text);
    g_string_append_printf(page, "%s%s", before, safe);
}

static void append_score(GString *page, const student_t *student)
{
    const grade_t *const grade = student->grade;
    const number_text_t maximum = number_exact(student->total.points);
    const bool is_final = !isnan(student_total(student));
    if (is_final)
        g_string_append_printf(page, "**Score: %s%s%s**", EXACT(student_total(student)),
                               *maximum.text ? " of " : "", maximum.text);
    else if (student_obstacle(student) || student->is_disputed)
        g_string_append(page, "**Not final:** a person has still to mark some or all of it.");
    else
        g_string_append_printf(page, "**Not final:** %s of %s so far, with %s still to be marked.",
                               EXACT(student_earned(student)), maximum.text,
                               EXACT(student_open_points(student)));
    append_text(page, "\n\n", student->total.comment);
    append_text(page, "\n\nWhat could not be read: ", is_final ? NULL : grade->problem);
    append_text(page, "\n\nWhy there is no total: ", is_final ? NULL : grade->withheld);
    if (student->adjustment.is_awarded)
        g_string_append_printf(page, "\n\nThis includes an adjustment of %s.",
                               EXACT(student->adjustment.awarded));
    append_text(page, "\n\n", student->adjustment.comment);
    g_string_append_c(page, '\n');
}

static bool has_lost(const mark_t *mark)
{
    return !mark_is_awaited(mark) && mark_earned(mark) < mark->points;
}

static void append_loss(GString *list, const mark_t *mark)
{
    append_text(list, "- **", mark->name);
    g_string_append_printf(list, "**, %s of %s", EXACT(mark_earned(mark)), EXACT(mark->points));
    const bool explains = mark->is_awarded ? mark->verdict == VERDICT_WRONG && !mark->comment
                                           : !verdict_earns(mark->verdict);
    if (explains) {
        g_autofree char *detail = g_utf8_make_valid(mark->detail, -1);
        if (g_utf8_strlen(detail, -1) > DETAIL_LETTERS)
            g_strlcpy(g_utf8_offset_to_pointer(detail, DETAIL_LETTERS - 3), "...", sizeof "...");
        g_string_append_printf(list, ", %s", verdict_name(mark->verdict));
        append_text(list, ": ", detail);
    }
    append_text(list, ". Comment: ", mark->comment);
    g_string_append_c(list, '\n');
}

static void append_part(GString *list, const grade_t *grade, const char *part)
{
    const empties_t empties = empties_of(grade, part);
    g_autoptr(GString) names = g_string_new(NULL);
    EACH (const mark_t, mark, grade->marks) {
        if (strcmp(mark->part, part) != 0 || !has_lost(mark))
            continue;
        if (empties.count > 1 && is_just_empty(mark))
            append_text(names, names->len ? "; " : ": ", mark->name);
        else
            append_loss(list, mark);
    }
    if (empties.count <= 1)
        return;
    g_autofree char *title = g_ascii_strup(part, -1);
    append_text(list, "- **", title);
    g_string_append_printf(list, "**, 0 of %s: %zu answers are missing%s\n",
                           ROUNDED(empties.points), empties.count,
                           empties.count > NAMED_EMPTY_LIMIT ? "" : names->str);
}

char *feedback_page(const student_t *student)
{
    const grade_t *const grade = student->grade;
    GString *const page = arena_string(grade->arena);
    append_text(page, PAGE_TITLE, student->label);
    g_string_append(page, "\n\n");
    append_score(page, student);
    if ((grade->problem && !grade->contents->len) || student->total.is_awarded)
        return page->str;

    g_autoptr(GString) losses = g_string_new(NULL);
    g_autoptr(GString) comments = g_string_new(NULL);
    g_autoptr(GHashTable) parts = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const mark_t, mark, grade->marks) {
        if (g_hash_table_add(parts, (char *)mark->part))
            append_part(losses, grade, mark->part);
        if (!mark->comment || has_lost(mark))
            continue;
        append_text(comments, "- **", mark->name);
        append_text(comments, "**: ", mark->comment);
        g_string_append_c(comments, '\n');
    }
    if (losses->len)
        g_string_append_printf(page, "\n## What lost points\n\n%s", losses->str);
    if (comments->len)
        g_string_append_printf(page, "\n## Other comments\n\n%s", comments->str);
    return page->str;
}

/* The pages' files */

static const char *fit_for_a_name(arena_t *arena, const char *text)
{
    static pattern_t unfit = {.source = "^[.-]+|[^A-Za-z0-9@.\\x80-\\xFF-]+"};
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) > FILE_NAME_LETTERS)
        *g_utf8_offset_to_pointer(valid, FILE_NAME_LETTERS) = '\0';
    return arena_replace(arena, &unfit, valid, "-");
}

static const char *stem_of(arena_t *arena, const handin_t *handin)
{
    static pattern_t suffix = {.source = "\\.[A-Za-z]+$"};
    if (handin->origin == ORIGIN_PATH)
        return fit_for_a_name(arena, arena_replace(arena, &suffix, handin->key, ""));
    const char *const name = fit_for_a_name(arena, handin->name ? handin->name : "");
    const char *const key = handin->origin == ORIGIN_CANVAS && handin->paths->len
                                ? handin->id
                                : fit_for_a_name(arena, handin->key);
    /* Canvas takes the first number in a name for the user's. */
    const bool has_name = name[strspn(name, "0123456789")] != '\0';
    return arena_format(arena, "%s%s%.40s%s", has_name ? name : "", has_name ? "_" : "", key,
                        handin->origin == ORIGIN_MOODLE ? "_assignsubmission_file" : "");
}

/*
 * Canvas gives an uploaded page the name of the student's file whose ID it bears, so the page must
 * be of that file's kind. Gives the page, and sets *name; NULL if it can be of none of them.
 */
static GBytes *page_for_canvas(arena_t *arena, const handin_t *handin, const char *markdown,
                               const char **name)
{
    static pattern_t plain = {.source = "(?i)\\.(md|txt)$"};
    /* Plain text first, since it needs no converting. */
    for (int pass = 0; pass < 2; pass++) {
        EACH (const shown_path_t, at, handin->paths) {
            const char *const upload = arena_basename(arena, at->shown);
            const char *const id = lms_canvas_file_id(arena, handin, upload);
            const char *const dot = strrchr(upload, '.');
            if (!id || !dot || pattern_matches(&plain, upload) != (pass == 0))
                continue;
            g_autofree char *ending = g_ascii_strdown(pass == 0 ? "md" : dot + 1, -1);
            *name = arena_format(arena, "%s_%.20s_feedback.%s", stem_of(arena, handin), id, ending);
            GBytes *const page = document_from_markdown(arena, markdown, ending);
            if (page)
                return page;
        }
    }
    return NULL;
}

/*
 * An earlier release kept no record of its pages. A Canvas student's page changes its name with the
 * upload, and the one before must not be uploaded too.
 */
static void replace_earlier_pages(writer_t *writer, const class_t *class, const char *folder)
{
    static pattern_t usual = {.source = "_feedback(-[0-9]+)?\\.md$"};
    arena_t *const arena = class->arena;
    GPtrArray *const starts = arena_pointers(arena);
    EACH (const student_t, student, class->students) {
        if (student->handin->origin == ORIGIN_CANVAS)
            g_ptr_array_add(starts, arena_format(arena, "%s_", stem_of(arena, student->handin)));
    }
    EACH (const char, name, arena_strv(arena, folder_list(folder, NULL))) {
        g_autofree char *path = strstr(name, "_feedback") ? path_inside(folder, name, NULL) : NULL;
        g_autofree char *text = path ? text_read(path, MIB, NULL) : NULL;
        if (text && g_str_has_prefix(text, PAGE_TITLE) && pattern_matches(&usual, name))
            writer_claim(writer, name, NULL);
        EACH (const char, start, starts) {
            if (path && g_str_has_prefix(name, start))
                writer_prune(writer, name);
        }
    }
}

bool feedback_write_pages(const class_t *class, const char *folder, GError **error)
{
    g_autoptr(writer_t) writer = writer_open(folder, error);
    if (!writer)
        return false;
    arena_t *const arena = class->arena;
    GHashTable *const taken = arena_table(arena);
    GPtrArray *const unattached = arena_pointers(arena);
    EACH (const student_t, student, class->students) {
        const bool is_canvas = student->handin->origin == ORIGIN_CANVAS;
        const char *const markdown = feedback_page(student);
        const char *name = NULL;
        GBytes *page = is_canvas ? page_for_canvas(arena, student->handin, markdown, &name) : NULL;
        if (!page) {
            page = document_from_markdown(arena, markdown, "md");
            const char *const stem = stem_of(arena, student->handin);
            /* Some file systems ignore letter case. */
            const bool is_free =
                g_hash_table_add(taken, arena_take(arena, g_ascii_strdown(stem, -1)));
            name = is_free ? arena_format(arena, "%s_feedback.md", stem)
                           : arena_format(arena, "%s_feedback-%u.md", stem, student_index + 1);
            if (is_canvas)
                g_ptr_array_add(unattached, (char *)name);
        }
        if (!folder_put(writer_draft(writer), name, g_bytes_get_data(page, NULL),
                        g_bytes_get_size(page), error))
            return false;
    }
    if (unattached->len > 0)
        g_message("Canvas attaches a page only to an uploaded document or zip; paste these into "
                  "comments: %s",
                  (char *)arena_take(arena, texts_join(unattached, ", ", " and ")));
    replace_earlier_pages(writer, class, folder);
    return writer_commit(writer, error);
}
