#include "analysis/marking/ledger.h"

#include <math.h>
#include <string.h>

#include "analysis/core/json.h"
#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/marking/lookup.h"

enum {
    TABLE_NAME_LIMIT = 2000, /* functions of one table that a typed name is looked for among */
};

fact_t *ledger_fact(const ledger_t *ledger, const lab_cell_t *cell)
{
    return &ledger->facts[cell->index];
}

const entry_t *ledger_entry(const ledger_t *ledger, const lab_cell_t *cell)
{
    return &ledger->sheet->entries[cell->index];
}

const char *ledger_format(const ledger_t *ledger, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(ledger->strings, text);
}

bool ledger_is_derived(const ledger_t *ledger, const lab_cell_t *cell)
{
    return (cell->formulas->len > 0 || cell->is_baseline) &&
           !(ledger->is_other_layout && cell->answer->is_trusted_in_layout);
}

double ledger_constant(const ledger_t *ledger, const lab_operand_t *operand)
{
    if (operand->given)
        return givens_number(ledger->givens, operand->given);
    g_auto(GStrv) parts = g_strsplit(operand->setting, ".", 2);
    return number_decimal(json_get_text(json_object_get(ledger->settings, parts[0]), parts[1]));
}

const char *ledger_table_name(const ledger_t *ledger, const lab_answer_t *answer, const char *text)
{
    g_autofree char *name =
        answer->kind == ANSWER_COMPLEXITY ? complexity_read(text) : naming_function(text);
    for (guint i = 0; name && answer->spellings && i < answer->spellings->len; i++) {
        const spelling_t *const spelling = &g_array_index(answer->spellings, spelling_t, i);
        if (g_ascii_strcasecmp(spelling->spelling, name) == 0)
            return spelling->name;
    }
    return ledger_format(ledger, "%s", name ? name : text);
}

static void add_quoted(const ledger_t *ledger, const lab_cell_t *cell, const GPtrArray *rules,
                       GArray *spellings)
{
    LAB_EACH (const lab_rule_t, rule, rules) {
        LAB_EACH (const expression_t, quoted, rule->texts) {
            const spelling_t spelling = {ledger_table_name(ledger, cell->answer, quoted->text),
                                         quoted->text};
            g_array_append_val(spellings, spelling);
        }
    }
}

/* Gives whether the results list any. */
static bool add_measured(const ledger_t *ledger, const lab_cell_t *cell, GArray *spellings)
{
    g_autoptr(GPtrArray) texts = cell->reading ? lookup_texts(ledger, cell->reading) : NULL;
    for (guint i = 0; texts && i < texts->len && i < TABLE_NAME_LIMIT; i++) {
        const char *const name = ledger_table_name(ledger, cell->answer, texts->pdata[i]);
        g_array_append_val(spellings, ((spelling_t){name, name}));
    }
    return texts && texts->len > 0;
}

static void read_name(const ledger_t *ledger, const lab_cell_t *cell, const char *text,
                      fact_t *fact)
{
    static pattern_t identifier = {.source = "[A-Za-z_]{2}"};
    const lab_answer_t *const answer = cell->answer;
    g_autoptr(GArray) spellings = g_array_new(false, false, sizeof(spelling_t));
    g_array_append_vals(spellings, answer->spellings->data, answer->spellings->len);
    add_quoted(ledger, cell, cell->formulas, spellings);
    add_quoted(ledger, cell, cell->wrongs, spellings);
    const bool is_measured = add_measured(ledger, cell, spellings);
    const named_t named = naming_find(text, spellings);
    if (named.name) {
        fact->name = named.name;
    } else if (named.is_doubtful) {
        fact->problem = "it does not give just one name";
    } else if (answer->kind == ANSWER_CHOICE) {
        fact->problem = "it is none of the choices";
    } else if (!pattern_matches(&identifier, text)) {
        fact->problem = "it is not the name of a function";
    } else if (!is_measured && answer->spellings->len > 0 && strstr(text, "::")) {
        fact->problem = "the lab does not list this function, which may be a library's";
    } else {
        fact->name = ledger_table_name(ledger, answer, text);
        fact->is_unknown = is_measured || answer->spellings->len > 0;
    }
}

static void read_cell(const ledger_t *ledger, const lab_cell_t *cell)
{
    const entry_t *const entry = ledger_entry(ledger, cell);
    fact_t *const fact = ledger_fact(ledger, cell);
    fact->value = sheet_number(ledger->sheet, cell);
    fact->truth = NAN;
    fact->problem = entry->problem;
    if (!entry->text || entry->problem)
        return;
    if (cell->answer->kind == ANSWER_COMPLEXITY) {
        g_autofree char *name = complexity_read(entry->text);
        fact->name = name ? ledger_format(ledger, "%s", name) : NULL;
        fact->problem = name ? NULL : "it does not give just one complexity, such as O(n^2)";
    } else if (cell->answer->spellings) {
        read_name(ledger, cell, entry->text, fact);
    }
    if (fact->name)
        fact->value = lab_text_value(fact->name);
}

ledger_t *ledger_new(const sheet_t *sheet, const givens_t *givens, const report_t *report,
                     const config_t *config, bool is_other_layout)
{
    ledger_t *const ledger = g_new(ledger_t, 1);
    *ledger = (ledger_t){
        .lab = sheet->lab,
        .sheet = sheet,
        .givens = givens,
        .report = report,
        .settings = config_to_json(config),
        .tolerance = {.share = config_number(config, "rubric", "tolerance_pct") / 100,
                      .last_digits = config_number(config, "rubric", "last_digit_units")},
        .is_other_layout = is_other_layout,
        .facts = g_new0(fact_t, sheet->lab->cells->len + 1),
        .strings = g_string_chunk_new(4096),
    };
    LAB_EACH (const lab_cell_t, cell, ledger->lab->cells)
        read_cell(ledger, cell);
    return ledger;
}

void ledger_free(ledger_t *ledger)
{
    if (!ledger)
        return;
    json_decref(ledger->settings);
    g_free(ledger->facts);
    g_string_chunk_free(ledger->strings);
    g_free(ledger);
}

static const char *name_of(const ledger_t *ledger, const lab_cell_t *cell, double value)
{
    LAB_EACH (const lab_rule_t, rule, cell->formulas) {
        LAB_EACH (const expression_t, quoted, rule->texts) {
            if (quoted->number == value)
                return quoted->text;
        }
    }
    for (guint i = 0; i < ledger->lab->cells->len; i++) {
        const fact_t *const fact = &ledger->facts[i];
        if (fact->truth == value || fact->value == value)
            return fact->truth == value ? fact->true_name : fact->name;
    }
    return NULL;
}

const char *ledger_value_text(const ledger_t *ledger, const lab_cell_t *cell, double value)
{
    const lab_answer_t *const answer = cell->answer;
    if (answer->kind != ANSWER_NUMBER) {
        const char *const name = name_of(ledger, cell, value);
        const bool is_bare = name && answer->kind == ANSWER_COMPLEXITY && !strchr(name, '(');
        return ledger_format(ledger, is_bare ? "O(%s)" : "%s", name ? name : "?");
    }
    if (answer->scale != 1)
        return ledger_format(ledger, "%s %s", number_rounded(value / answer->scale).text,
                             answer->unit);
    const bool is_whole =
        answer->dimension == DIMENSION_COUNT || answer->dimension == DIMENSION_BYTES;
    return ledger_format(
        ledger, "%s%s",
        (is_whole && isfinite(value) ? number_grouped(value) : number_rounded(value)).text,
        unit_symbol(answer->dimension));
}
