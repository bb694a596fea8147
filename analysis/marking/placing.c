#include "analysis/marking/placing.h"

#include <string.h>

#include "analysis/formats/sheet/words.h"
#include "analysis/marking/recognise.h"

enum {
    NOTICE_LIMIT = 20
};

typedef struct {
    recognised_t *recognised;
    const lab_case_t *copy; /* by the last title above it that names just one; may be NULL */
    bool is_dropped;
} candidate_t;

G_GNUC_PRINTF(3, 4)
static void notice(sheet_t *sheet, const candidate_t *candidate, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const size_t line = markdown_table_row(candidate->recognised->table, 0)->line;
    if (sheet->notices->len < NOTICE_LIMIT)
        g_ptr_array_add(sheet->notices,
                        g_strdup_printf("the %s table at line %zu %s",
                                        candidate->recognised->form->question->name, line, text));
}

static bool announces(const char *title, const lab_case_t *copy)
{
    if (copy->titles)
        return g_regex_match(copy->titles, title, 0, NULL);
    g_autofree char *key = naming_key(title);
    g_autofree char *label = naming_key(copy->label);
    return strcmp(key, label) == 0;
}

/* NULL unless the title names just one. */
static const lab_case_t *copy_named(const lab_form_t *form, const char *title)
{
    const lab_case_t *named = NULL;
    LAB_EACH (const lab_case_t, copy, form->copies) {
        if (!announces(title, copy))
            continue;
        if (named)
            return NULL;
        named = copy;
    }
    return named;
}

static bool is_blank(const recognised_t *recognised)
{
    for (guint i = 0; i < recognised->cells->len; i++) {
        const char *const text = g_array_index(recognised->cells, typed_cell_t, i).text;
        /* A template may give the baseline's 1. */
        if (!prose_is_placeholder(text) && strcmp(text, "1") != 0)
            return false;
    }
    return true;
}

static bool is_in_code(const recognised_t *recognised)
{
    return recognised->table->is_in_code;
}

static bool is_plain_text(const recognised_t *recognised)
{
    return recognised->table->separator != '|';
}

static bool lacks_answers(const recognised_t *recognised)
{
    return recognised->lacks_answers;
}

/* With more tables than places for them, the least likely go: examples, notes and templates. */
static GPtrArray *choose(sheet_t *sheet, GArray *candidates, size_t places)
{
    bool (*const reasons[])(const recognised_t *) = {is_in_code, lacks_answers, is_blank,
                                                     is_plain_text};
    size_t count = candidates->len;
    for (size_t r = 0; r < G_N_ELEMENTS(reasons); r++) {
        for (guint i = candidates->len; i-- > 0 && count > places;) {
            candidate_t *const candidate = &g_array_index(candidates, candidate_t, i);
            if (candidate->is_dropped || !reasons[r](candidate->recognised))
                continue;
            candidate->is_dropped = true;
            count--;
            if (!is_blank(candidate->recognised))
                notice(sheet, candidate, "was passed over, as the sheet has a likelier one");
        }
    }
    GPtrArray *const chosen = g_ptr_array_new();
    for (guint i = 0; i < candidates->len; i++) {
        if (!g_array_index(candidates, candidate_t, i).is_dropped)
            g_ptr_array_add(chosen, &g_array_index(candidates, candidate_t, i));
    }
    return chosen;
}

static bool titles_differ(const GPtrArray *chosen)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    LAB_EACH (const candidate_t, candidate, chosen) {
        if (!candidate->copy || !g_hash_table_add(named, (void *)candidate->copy))
            return false;
    }
    return true;
}

/* Copies come in the sheet's order, unless the title of each says otherwise. */
static void settle_copies(sheet_t *sheet, const lab_form_t *form, const GPtrArray *chosen)
{
    const GPtrArray *const copies = form->copies;
    if (chosen->len > copies->len) {
        notice(sheet, chosen->pdata[chosen->len - 1], "is more than the %u that are asked for",
               copies->len);
        return;
    }
    const bool follows_titles = titles_differ(chosen);
    for (guint i = 0; i < chosen->len; i++) {
        candidate_t *const candidate = chosen->pdata[i];
        if (!follows_titles)
            candidate->copy = copies->pdata[i];
        if (chosen->len < copies->len)
            notice(sheet, candidate, "%swas read as the %s one of %u",
                   chosen->len == 1 ? "stands alone, and " : "", candidate->copy->label,
                   copies->len);
        else if (i == 0 && candidate->copy != copies->pdata[0])
            notice(sheet, candidate, "was read as the %s one, as its title says",
                   candidate->copy->label);
    }
}

static void put(sheet_t *sheet, const typed_cell_t *typed, const lab_case_t *copy)
{
    const lab_cell_t *const cell = lab_cell_at(typed->answer, copy, typed->row);
    if (!cell)
        return;
    entry_t *const entry = &sheet->entries[cell->index];
    if (prose_is_placeholder(typed->text) && !sheet_is_choice(cell->answer, typed->text)) {
        entry->line = entry->line ? entry->line : typed->line;
    } else if (!entry->text) {
        entry->text = g_string_chunk_insert(sheet->strings, typed->text);
        entry->line = typed->line;
        entry->heading_unit = typed->heading_unit;
        entry->problem =
            typed->is_ragged ? "its row has more or fewer cells than the header" : NULL;
    } else if (!entry->problem && (strcmp(entry->text, typed->text) != 0 ||
                                   entry->heading_unit.scale != typed->heading_unit.scale)) {
        g_autofree char *problem = g_strdup_printf("line %zu gives another answer", typed->line);
        entry->problem = g_string_chunk_insert(sheet->strings, problem);
    }
}

static void place_table(sheet_t *sheet, const candidate_t *candidate)
{
    const recognised_t *const recognised = candidate->recognised;
    sheet->has_form[recognised->form->index] = true;
    for (guint i = 0; i < recognised->cells->len; i++) {
        const typed_cell_t *const typed = &g_array_index(recognised->cells, typed_cell_t, i);
        put(sheet, typed, candidate->copy);
        /* A table too many, with no title, could be any of the copies. */
        for (guint c = 0; !candidate->copy && c < recognised->form->copies->len; c++)
            put(sheet, typed, recognised->form->copies->pdata[c]);
    }
    if (is_in_code(recognised))
        notice(sheet, candidate, "was read from a code block");
    LAB_EACH (const char, stranger, recognised->strangers)
        notice(sheet, candidate, "has a row or column \"%s\" that was not checked", stranger);
}

static void place_form(sheet_t *sheet, const lab_form_t *form, const GPtrArray *tables,
                       recognised_t *const *recognised)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(candidate_t));
    const lab_case_t *copy = NULL;
    for (guint i = 0; i < tables->len; i++) {
        LAB_EACH (const char, title, ((const markdown_table_t *)tables->pdata[i])->titles) {
            const lab_case_t *const named = copy_named(form, title);
            copy = named ? named : copy;
        }
        if (recognised[i] && recognised[i]->form == form)
            g_array_append_val(candidates, ((candidate_t){recognised[i], .copy = copy}));
    }
    g_autoptr(GPtrArray) chosen = choose(sheet, candidates, MAX(form->copies->len, 1));
    if (form->copies->len > 0)
        settle_copies(sheet, form, chosen);
    LAB_EACH (const candidate_t, candidate, chosen)
        place_table(sheet, candidate);
}

void placing_fill(sheet_t *sheet, const GPtrArray *tables)
{
    g_autofree recognised_t **recognised = g_new0(recognised_t *, tables->len + 1);
    for (guint i = 0; i < tables->len; i++)
        recognised[i] = recognise_table(sheet->lab, tables->pdata[i]);
    LAB_EACH (const lab_form_t, form, sheet->lab->forms)
        place_form(sheet, form, tables, recognised);
    for (guint i = 0; i < tables->len; i++) {
        if (recognised[i])
            recognised_free(recognised[i]);
    }
}
