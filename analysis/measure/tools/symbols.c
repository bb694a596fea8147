#include "analysis/measure/tools/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <zlib.h>

#include "analysis/formats/recording.h"

enum { NESTING_LIMIT = 64 };

/* The code of a compilation unit, or of a function in one. */
typedef struct {
    symbol_t range;
    Dwarf_Die die;
} scope_t;

struct symbols {
    arena_t *arena;
    GArray *named;    /* of symbol_t; these and the scopes are by address */
    GArray *labels;   /* of symbol_t: without a size, each reaches to the next */
    GArray *unnamed;  /* of symbol_t */
    GArray *units;    /* of scope_t. clang writes no index of them, so libdw cannot look one up */
    GHashTable *code; /* a unit's place in memory, to the scope_t of its functions */
};

/* Of several names for one address, people know the shortest without underscores: write. */
static int compare_symbols(const void *a, const void *b)
{
    const symbol_t *const left = a;
    const symbol_t *const right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    if (!left->name || !right->name)
        return 0;
    const int hidden = (*right->name == '_') - (*left->name == '_');
    const int longer = (int)strlen(right->name) - (int)strlen(left->name);
    return hidden ? hidden : longer ? longer : strcmp(right->name, left->name);
}

/* The last element that starts at or before the address, if it reaches that far. */
static void *find_range(GArray *ranges, guint64 address)
{
    symbol_t *found = NULL;
    for (guint low = 0, high = ranges->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        symbol_t *const range = ITEM_AT(ranges, middle);
        if (range->start <= address) {
            found = range;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address < found->end ? found : NULL;
}

/* Assembly that is written by hand often has only a global label, with no type and no size. */
static void read_symbols(symbols_t *symbols, Dwfl_Module *module, GElf_Addr bias)
{
    const int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address = 0;
        GElf_Word section = 0;
        Elf *elf = NULL;
        GElf_Shdr header;
        const char *const name =
            dwfl_module_getsym_info(module, i, &entry, &address, &section, &elf, NULL);
        if (!name || !*name || !gelf_getshdr(elf_getscn(elf, section), &header) ||
            !(header.sh_flags & SHF_EXECINSTR))
            continue;
        const bool is_label =
            GELF_ST_TYPE(entry.st_info) == STT_NOTYPE && GELF_ST_BIND(entry.st_info) != STB_LOCAL;
        const symbol_t symbol = {.name = arena_prefix(symbols->arena, name, strcspn(name, "@")),
                                 .start = address - bias,
                                 .end = entry.st_size ? address - bias + entry.st_size
                                                      : header.sh_addr + header.sh_size};
        if (is_label || GELF_ST_TYPE(entry.st_info) == STT_FUNC)
            g_array_append_val(entry.st_size ? symbols->named : symbols->labels, symbol);
    }
}

/* Also in a stripped file, .eh_frame_hdr lists each function's start and its entry's place. */
static void read_function_starts(symbols_t *symbols, Elf *elf, Elf_Scn *section, GElf_Shdr header)
{
    const unsigned char usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                   DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const Elf_Data *const data = elf_rawdata(section, NULL);
    size_t file_size = 0;
    const char *const file = elf_rawfile(elf, &file_size);
    if (!file || !data || !data->d_buf || data->d_size < sizeof usual ||
        memcmp(data->d_buf, usual, sizeof usual) != 0)
        return;
    gint32 row[2];
    guint32 entry[4]; /* its length, its kind, and the function's start and length */
    for (size_t at = 3 * sizeof *row; at + sizeof row <= data->d_size; at += sizeof row) {
        memcpy(row, (const char *)data->d_buf + at, sizeof row);
        const guint64 entry_at = header.sh_offset + (guint64)(gint64)row[1];
        if (entry_at > file_size - sizeof entry)
            continue;
        memcpy(entry, file + entry_at, sizeof entry);
        const guint64 start = header.sh_addr + (guint64)(gint64)row[0];
        APPEND(symbols->unnamed, symbol_t, .start = start, .end = start + entry[3]);
    }
}

static void read_sections(symbols_t *symbols, Elf *elf)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *const name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name)
            continue;
        if (strcmp(name, ".eh_frame_hdr") == 0)
            read_function_starts(symbols, elf, section, header);
        if (g_str_has_prefix(name, ".plt"))
            APPEND(symbols->named, symbol_t, "(PLT stubs)", header.sh_addr,
                   header.sh_addr + header.sh_size);
    }
}

static void add_scope(GArray *scopes, Dwarf_Die *die)
{
    Dwarf_Addr base = 0;
    scope_t scope = {.die = *die};
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(die, next, &base, &scope.range.start, &scope.range.end)) > 0;) {
        /* What the linker dropped is left at 0. */
        if (scope.range.start > 0 && scope.range.end > scope.range.start)
            g_array_append_val(scopes, scope);
    }
}

static bool has_checksum(const char *path, GElf_Word checksum)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    return file && crc32_z(0, (const Bytef *)g_mapped_file_get_contents(file),
                           g_mapped_file_get_length(file)) == checksum;
}

/* Where gdb looks. libdw's own search would go on to ask a debuginfod server. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    const int file =
        dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found);
    if (file >= 0 || !link)
        return file;
    g_autofree char *folder = g_path_get_dirname(name);
    const char *const places[][2] = {{folder, ""}, {folder, ".debug"}, {"/usr/lib/debug", folder}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *candidate = g_build_filename(places[i][0], places[i][1], link, NULL);
        if (has_checksum(candidate, checksum))
            return open(candidate, O_RDONLY | O_CLOEXEC);
    }
    return -1;
}

symbols_t *symbols_open(arena_t *arena, const char *path, int file)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    Dwfl *const session = arena_keep(arena, dwfl_begin(&callbacks), (GDestroyNotify)dwfl_end);
    symbols_t *const symbols = ARENA_MAKE(
        arena, symbols_t, arena, .named = arena_array(arena, sizeof(symbol_t)),
        .labels = arena_array(arena, sizeof(symbol_t)),
        .unnamed = arena_array(arena, sizeof(symbol_t)),
        .units = arena_array(arena, sizeof(scope_t)), .code = arena_hashed(arena, NULL, NULL));
    const int copy = fcntl(file, F_DUPFD_CLOEXEC, 0); /* libdw takes it, if it can read it */
    if (copy < 0)
        return symbols;
    Dwfl_Module *const module = dwfl_report_elf(session, path, path, copy, 0, true);
    if (!module)
        close(copy);
    GElf_Addr bias = 0;
    const bool is_read = module && dwfl_report_end(session, NULL, NULL) == 0;
    Elf *const elf = is_read ? dwfl_module_getelf(module, &bias) : NULL;
    if (!elf)
        return symbols;
    read_symbols(symbols, module, bias);
    read_sections(symbols, elf);
    g_array_sort(symbols->named, compare_symbols);
    g_array_sort(symbols->labels, compare_symbols);

    /* Unpacking the C library's lines would take longer than all the rest. */
    Dwarf *const debug = object_is_libc(path) ? NULL : dwfl_module_getdwarf(module, &bias);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         debug && dwarf_get_units(debug, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_scope(symbols->units, &die);
    g_array_sort(symbols->units, compare_symbols);
    return symbols;
}

const symbol_t *symbols_find(const symbols_t *symbols, guint64 address)
{
    const symbol_t *const named = find_range(symbols->named, address);
    if (named)
        return named;
    /* A label is taken to end where the unwind table shows that another function starts. */
    const symbol_t *const label = find_range(symbols->labels, address);
    const symbol_t *const unnamed = find_range(symbols->unnamed, address);
    return label && (!unnamed || unnamed->start <= label->start) ? label : unnamed;
}

/* Functions also stand inside namespaces, classes and, as lambdas, other functions. */
static void gather_functions(GArray *scopes, Dwarf_Die *parent, size_t depth)
{
    Dwarf_Die die;
    if (depth == NESTING_LIMIT || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            add_scope(scopes, &die);
        gather_functions(scopes, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static scope_t *find_function(symbols_t *symbols, Dwarf_Die *unit, guint64 address)
{
    GArray *scopes = g_hash_table_lookup(symbols->code, unit->addr);
    if (!scopes) {
        scopes = arena_array(symbols->arena, sizeof(scope_t));
        /* With -gsplit-dwarf the unit is a skeleton, and its functions are in a .dwo file. */
        Dwarf_Die split = {0};
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        gather_functions(scopes, split.addr ? &split : unit, 0);
        g_array_sort(scopes, compare_symbols);
        g_hash_table_insert(symbols->code, unit->addr, scopes);
    }
    return find_range(scopes, address);
}

/* Moves `die` to its child that holds the address. */
static bool descend(Dwarf_Die *die, guint64 address)
{
    if (dwarf_child(die, die) != 0)
        return false;
    while (dwarf_haspc(die, address) != 1) {
        if (dwarf_siblingof(die, die) != 0)
            return false;
    }
    return true;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static const char *full_path(symbols_t *symbols, Dwarf_Die *unit, const char *file)
{
    const char *const folder = text_attribute(unit, DW_AT_comp_dir);
    if (!file || !(g_path_is_absolute(file) || (folder && g_path_is_absolute(folder))))
        return file;
    g_autofree char *path = g_canonicalize_filename(file, g_path_is_absolute(file) ? NULL : folder);
    return arena_intern(symbols->arena, path);
}

/* The innermost frame so far is at the call of this inlined function, which comes before it. */
static void enter_inlined(symbols_t *symbols, Dwarf_Die *unit, Dwarf_Die *call, GArray *frames)
{
    const char *const mangled = text_attribute(call, DW_AT_linkage_name);
    const source_frame_t inner = {.inlined = mangled ? mangled : text_attribute(call, DW_AT_name)};
    Dwarf_Files *files = NULL;
    if (!inner.inlined || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    source_frame_t *const caller = array_item(frames, 0);
    caller->file = full_path(
        symbols, unit, dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL));
    caller->line = (unsigned)number_attribute(call, DW_AT_call_line);
    g_array_prepend_val(frames, inner);
}

GArray *symbols_frames(symbols_t *symbols, guint64 address)
{
    GArray *const frames = g_array_new(false, true, sizeof(source_frame_t));
    g_array_set_size(frames, 1);
    scope_t *const unit = find_range(symbols->units, address);
    if (!unit)
        return frames;
    const scope_t *const function = find_function(symbols, &unit->die, address);
    Dwarf_Die die = function ? function->die : unit->die;
    for (size_t depth = 0; function && depth < NESTING_LIMIT && descend(&die, address); depth++) {
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            enter_inlined(symbols, &unit->die, &die, frames);
    }
    Dwarf_Line *const row = dwarf_getsrc_die(&unit->die, address);
    int line = 0;
    if (row && dwarf_lineno(row, &line) == 0) {
        source_frame_t *const innermost = array_item(frames, 0);
        innermost->file = full_path(symbols, &unit->die, dwarf_linesrc(row, NULL, NULL));
        innermost->line = (unsigned)line;
    }
    return frames;
}

static void read_traits(executable_traits_t *traits, Elf *elf)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        traits->is_go |= g_strcmp0(elf_strptr(elf, names, header.sh_name), ".go.buildinfo") == 0;
        if (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB)
            continue;
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *const name = elf_strptr(elf, header.sh_link, symbol.st_name);
            traits->is_for_gprof |= g_strcmp0(name, "__monstartup") == 0;
        }
    }
}

executable_traits_t executable_traits_of(int file)
{
    elf_version(EV_CURRENT);
    Elf *const elf = elf_begin(file, ELF_C_READ, NULL);
    executable_traits_t traits = {.is_static = elf_kind(elf) == ELF_K_ELF};
    GElf_Phdr segment;
    for (int i = 0; traits.is_static && gelf_getphdr(elf, i, &segment); i++)
        traits.is_static = segment.p_type != PT_INTERP;
    const void *id = NULL;
    traits.has_build_id = elf && dwelf_elf_gnu_build_id(elf, &id) > 0;
    read_traits(&traits, elf);
    elf_end(elf);
    return traits;
}

executable_traits_t executable_traits(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const executable_traits_t traits = executable_traits_of(file);
    if (file >= 0)
        close(file);
    return traits;
}
