/* The files that one student handed in, inside their folders and archives. */
#include <sys/stat.h>

#include "analysis/class/inbox.h"
#include "analysis/lab/handout.h"

typedef struct {
    contents_t *contents;
    scratch_t *scratch;
    int archives;      /* that the search is inside */
    bool is_plabs;     /* as in found_t */
    bool is_in_folder; /* one that the student sent */
} search_t;

static bool add_entry(search_t search, shown_path_t at, GError **error);

static contents_t *contents_new(void)
{
    arena_t *const arena = arena_new();
    return ARENA_MAKE(arena, contents_t, arena, .files = arena_pointers(arena),
                      .results = arena_array(arena, sizeof(shown_path_t)),
                      .unread = arena_pointers(arena), .passed_over = arena_pointers(arena),
                      .allowance = {SUBMISSION_UNPACKED_LIMIT, SUBMISSION_ENTRY_LIMIT});
}

void handin_release(handin_t *handin)
{
    if (handin->contents)
        arena_free(g_steal_pointer(&handin->contents)->arena);
}

static allowance_t spent_on(const contents_t *contents)
{
    return (allowance_t){SUBMISSION_UNPACKED_LIMIT - contents->allowance.bytes,
                         SUBMISSION_ENTRY_LIMIT - contents->allowance.entries};
}

void handin_release_excess(handin_t *handin, size_t sharers)
{
    if (handin->contents && spent_on(handin->contents).bytes > SUBMISSION_UNPACKED_LIMIT / sharers)
        handin_release(handin);
}

bool handin_absorb(handin_t *whole, handin_t *part)
{
    contents_t *const from = g_steal_pointer(&part->contents);
    contents_t *const to = whole->contents = whole->contents ? whole->contents : contents_new();
    arena_keep(to->arena, from->arena, (GDestroyNotify)arena_free);
    const allowance_t spent = spent_on(from);
    if (spent.bytes > to->allowance.bytes || spent.entries > to->allowance.entries)
        return false;
    to->allowance.bytes -= spent.bytes;
    to->allowance.entries -= spent.entries;
    g_ptr_array_extend(to->files, from->files, NULL, NULL);
    g_array_append_vals(to->results, from->results->data, from->results->len);
    g_ptr_array_extend(to->unread, from->unread, NULL, NULL);
    g_ptr_array_extend(to->passed_over, from->passed_over, NULL, NULL);
    to->problem = to->problem ? to->problem : from->problem;
    to->entry_count += from->entry_count + 1;
    return true;
}

bool is_checkout(const char *folder)
{
    g_autofree char *rubric = path_inside(folder, "configs/rubric.ini", NULL);
    g_autofree char *trainer = path_inside(folder, "perceptron/fc_layer.h", NULL);
    return rubric && trainer;
}

bool leads_outside(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    if (!g_file_test(whole, G_FILE_TEST_IS_SYMLINK))
        return false;
    g_autofree char *home = realpath(parent, NULL);
    g_autofree char *target = realpath(whole, NULL);
    g_autofree char *prefix = g_strconcat(home ? home : parent, "/", NULL);
    return !target || !g_str_has_prefix(target, prefix);
}

static void pass_over(contents_t *contents, shown_path_t at, const char *reason)
{
    g_ptr_array_add(contents->passed_over,
                    arena_format(contents->arena, "%s %s", at.shown, reason));
}

/* The student's fault goes on the list. The machine's ends the run, and so costs nobody points. */
static bool note_unread(contents_t *contents, const GError *problem, GError **error)
{
    if (error_is(problem, PLAB_ERROR_MACHINE) || error_is(problem, PLAB_ERROR_INTERRUPTED))
        return fail_from(error, problem);
    g_ptr_array_add(contents->unread, arena_text(contents->arena, problem->message));
    return true;
}

/* Some folders hold more than the student's own work. */
typedef struct {
    bool is_results;
    bool is_checkout;
    bool is_plabs; /* as in found_t */
} folder_kind_t;

static folder_kind_t note_folder(search_t search, shown_path_t at)
{
    const folder_kind_t kind = {results_is_folder(at.path), is_checkout(at.path), search.is_plabs};
    if (kind.is_results)
        g_array_append_val(search.contents->results, at);
    return kind;
}

static bool is_unsearched(folder_kind_t parent, const char *name)
{
    return is_clutter(name) || (parent.is_checkout && IS_ONE_OF(name, "tests", "build", "data")) ||
           (parent.is_results && IS_ONE_OF(name, "report.md", "report.html", "manifest.json", "raw",
                                           "tables", "earlier"));
}

static bool is_plabs(folder_kind_t parent, const char *name)
{
    return parent.is_plabs ||
           (parent.is_results &&
            IS_ONE_OF(name, "plots", "readings", "race.json", "race.txt", "trace.json")) ||
           (parent.is_checkout && IS_ONE_OF(name, "docs", "labs"));
}

static bool add_folder(search_t search, shown_path_t folder, GError **error)
{
    contents_t *const contents = search.contents;
    /* Of the folders that the walk is in, by their depth. */
    folder_kind_t kinds[SUBMISSION_DEPTH_LIMIT + 1] = {note_folder(search, folder)};
    search.is_in_folder = true;
    g_auto(folder_walk_t) walk = folder_walk(folder.path);
    while (folder_next(&walk)) {
        if (++contents->entry_count > SUBMISSION_ENTRY_LIMIT)
            return fail_input(
                error, "%s is over the limit of %d files; name the sheet or the results folder",
                folder.shown, SUBMISSION_ENTRY_LIMIT);
        walk.skips = is_unsearched(kinds[walk.depth], walk.name);
        if (walk.skips)
            continue;
        const shown_path_t at = {arena_text(contents->arena, walk.path),
                                 arena_path(contents->arena, folder.shown, walk.relative)};
        search.is_plabs = is_plabs(kinds[walk.depth], walk.name);
        if (walk.is_folder && walk.depth == SUBMISSION_DEPTH_LIMIT) {
            pass_over(contents, at, "is too many folders deep, and was not searched");
            walk.skips = true;
        } else if (walk.is_folder) {
            kinds[walk.depth + 1] = note_folder(search, at);
        } else if (!add_entry(search, at, error)) {
            return false;
        }
    }
    g_autoptr(GError) problem = NULL;
    return folder_walked(&walk, &problem) || note_unread(contents, problem, error);
}

static bool add_archive(search_t search, shown_path_t at, GError **error)
{
    contents_t *const contents = search.contents;
    if (search.archives++ == SUBMISSION_NESTING_LIMIT) {
        g_ptr_array_add(contents->unread,
                        arena_format(contents->arena,
                                     "%s is past the limit of %d archives inside each other",
                                     at.shown, SUBMISSION_NESTING_LIMIT));
        return true;
    }
    char *const folder =
        arena_take(contents->arena,
                   scratch_folder(search.scratch, arena_basename(contents->arena, at.path), error));
    if (!folder)
        return false;
    arena_keep(contents->arena, folder, (GDestroyNotify)folder_remove);
    g_autoptr(GError) problem = NULL;
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    const bool is_unpacked = unpack(at, folder, &contents->allowance, left_out, &problem);
    EACH (const char, sentence, left_out)
        g_ptr_array_add(contents->passed_over, arena_text(contents->arena, sentence));
    return is_unpacked ? add_folder(search, (shown_path_t){folder, at.shown}, error)
                       : note_unread(contents, problem, error);
}

static bool add_file(search_t search, shown_path_t at, const file_kind_t *kind, GError **error)
{
    if (kind->role == FILE_ARCHIVE)
        return add_archive(search, at, error);
    arena_t *const arena = search.contents->arena;
    const char *const name = lms_own_name(arena_basename(arena, at.path));
    const char *const folder =
        search.is_in_folder ? arena_basename(arena, arena_dirname(arena, at.path)) : "";
    g_ptr_array_add(search.contents->files, ARENA_MAKE(arena, found_t, at, name, folder, kind,
                                                       .is_plabs = search.is_plabs));
    return true;
}

static bool add_entry(search_t search, shown_path_t at, GError **error)
{
    if (!interrupt_check(error))
        return false;
    struct stat info = {0};
    lstat(at.path, &info);
    if (S_ISDIR(info.st_mode))
        return add_folder(search, at, error);
    const file_kind_t *const kind = S_ISREG(info.st_mode) ? file_kind(at.path) : NULL;
    if (kind && (info.st_size > 0 || kind->role == FILE_OTHER || kind->role == FILE_TEXT))
        return add_file(search, at, kind, error);

    const char *reason = "is not a plain file or folder";
    if (kind)
        reason = "is empty";
    else if (S_ISLNK(info.st_mode))
        reason = "is a link, which is not followed";
    pass_over(search.contents, at, reason);
    return true;
}

static bool add_typed(search_t search, shown_path_t at, GError **error)
{
    static const file_kind_t sheet = {FILE_MARKDOWN, "text", NULL, {"txt"}};
    static pattern_t pipe = {.source = "^(-$|/dev/stdin$|/dev/fd/)"};
    if (pattern_matches(&pipe, at.path))
        return add_file(search, at, &sheet, error);
    if (leads_outside(at.path))
        return fail_input(error,
                          "%s is a link out of its folder, which is not followed; name its target "
                          "if you trust it",
                          at.shown);
    if (g_file_test(at.path, G_FILE_TEST_IS_DIR))
        return add_folder(search, at, error);
    if (!g_file_test(at.path, G_FILE_TEST_EXISTS))
        return fail_input(error, "cannot open %s: No such file or directory; check the path",
                          at.shown);
    if (!g_file_test(at.path, G_FILE_TEST_IS_REGULAR))
        return fail_input(error, "%s is not a plain file or folder", at.shown);
    const file_kind_t *const kind = file_kind(at.path);
    const bool is_known = kind->role != FILE_OTHER && kind->role != FILE_TEXT;
    return add_file(search, at, is_known ? kind : &sheet, error);
}

contents_t *handin_search(inbox_t *inbox, handin_t *handin, GError **error)
{
    if (handin->contents)
        return handin->contents;
    const search_t search = {.contents = contents_new(), .scratch = &inbox->scratch};
    handin->contents = search.contents;
    g_autoptr(GError) problem = NULL;
    EACH (const shown_path_t, at, handin->paths) {
        if (!(handin->is_typed ? add_typed : add_entry)(search, *at, &problem))
            break;
    }
    if (problem && error_is(problem, PLAB_ERROR_INPUT)) {
        search.contents->problem = arena_text(search.contents->arena, problem->message);
    } else if (problem) {
        g_propagate_error(error, g_steal_pointer(&problem));
        handin_release(handin);
    }
    return handin->contents;
}

static bool is_called(const found_t *found, const char *name)
{
    g_autofree char *bare = name_without_copy_number(found->name);
    return g_ascii_strcasecmp(found->name, name) == 0 || g_ascii_strcasecmp(bare, name) == 0;
}

/* A handout keeps a copy of the starting code, and a checkout has the labs' own. */
static bool is_named(const found_t *found, const char *name)
{
    return !found->is_plabs && !IS_ONE_OF(found->folder, EXERCISE_START_FOLDER, HANDOUT_PRIVATE) &&
           is_called(found, name);
}

/* Somebody who sends one file may call it anything, but for the name of another exercise's. */
static bool may_stand_alone(const found_t *found, const lab_t *lab, const char *name)
{
    EACH (const lab_exercise_t, exercise, lab->exercises) {
        if (is_called(found, exercise->edit))
            return false;
    }
    const char *const ending = strrchr(name, '.');
    return ending && g_str_has_suffix(found->name, ending) &&
           strcmp(found->folder, EXERCISE_START_FOLDER) != 0;
}

static bool have_same_bytes(const found_t *one, const found_t *other)
{
    g_autofree char *first = file_sha256(one->at.path, NULL);
    g_autofree char *second = file_sha256(other->at.path, NULL);
    return first && g_strcmp0(first, second) == 0;
}

const char *handin_find_code(inbox_t *inbox, handin_t *handin, const lab_t *lab, const char *name,
                             GError **error)
{
    const contents_t *const contents = handin_search(inbox, handin, error);
    if (!contents)
        return NULL;
    const found_t *chosen = NULL;
    EACH (const found_t, found, contents->files) {
        if (!is_named(found, name) &&
            !(contents->files->len == 1 && may_stand_alone(found, lab, name)))
            continue;
        if (chosen && !have_same_bytes(chosen, found))
            return null_input(error, "%s and %s differ; hand in only one of them", chosen->at.shown,
                              found->at.shown);
        chosen = found;
    }
    if (chosen)
        return chosen->at.path;
    const char *const reason =
        contents->unread->len ? contents->unread->pdata[0] : contents->problem;
    return null_input(error, "no file %s was handed in%s%s", name, reason ? "; " : "",
                      reason ? reason : "");
}

bool entries_repeat_code(inbox_t *inbox, const GPtrArray *entries, const lab_t *lab)
{
    const handin_t **const holders = ARENA_NEW(inbox->arena, const handin_t *, lab->exercises->len);
    EACH (handin_t, entry, lab->exercises->len ? entries : NULL) {
        const contents_t *const contents = handin_search(inbox, entry, NULL);
        /* A file that lies loose is in nobody's folder or archive. */
        EACH (const found_t, found, contents && contents->entry_count ? contents->files : NULL) {
            EACH (const lab_exercise_t, exercise, lab->exercises) {
                if (!is_named(found, exercise->edit))
                    continue;
                if (holders[exercise_index] && holders[exercise_index] != entry)
                    return true;
                holders[exercise_index] = entry;
            }
        }
        handin_release_excess(entry, entries->len);
    }
    return false;
}
