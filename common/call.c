#include "common/call.h"

static const char *help_of(arena_t *arena, const flag_t *flag)
{
    return flag->fallback ? arena_format(arena, "%s (default: %s)", flag->help, flag->fallback)
                          : flag->help;
}

/* Values are read as file names, so that no locale converts them. */
bool call_parse(call_t *call, char **argv, const char *usage, const char *summary,
                const char *examples, GError **error)
{
    const guint count = call->flags->len;
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, count + 2);
    g_autofree gboolean *switches = g_new0(gboolean, count);
    g_autofree GStrv *values = g_new0(GStrv, count + 1);
    EACH (const flag_t, flag, call->flags) {
        entries[flag_index] = (GOptionEntry){
            .long_name = flag->name,
            .arg = flag->value ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
            .arg_data = flag->value ? (void *)&values[flag_index] : &switches[flag_index],
            .description = help_of(call->arena, flag),
            .arg_description = flag->value};
    }
    entries[count] = (GOptionEntry){G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                    .arg_data = &values[count]};
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, entries, NULL);
    int argc = (int)g_strv_length(argv);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;

    call->arguments = (const char *const *)arena_strv(
        call->arena, values[count] ? values[count] : g_new0(char *, 1));
    call->given = arena_table(call->arena);
    EACH (const flag_t, flag, call->flags) {
        if (switches[flag_index] || values[flag_index])
            g_hash_table_insert(call->given, (void *)flag->name,
                                arena_strv(call->arena, values[flag_index]));
    }
    return true;
}

bool call_has(const call_t *call, const char *flag)
{
    return g_hash_table_contains(call->given, flag);
}

const char *const *call_texts(const call_t *call, const char *flag)
{
    return g_hash_table_lookup(call->given, flag);
}

const char *call_text(const call_t *call, const char *flag)
{
    char **const values = g_hash_table_lookup(call->given, flag);
    if (values)
        return values[g_strv_length(values) - 1];
    const flag_t *const declared = FIND_BY(call->flags, const flag_t, name, flag);
    return declared ? declared->fallback : NULL;
}
