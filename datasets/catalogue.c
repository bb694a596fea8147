#include "datasets/catalogue.h"

static const release_t mnist = {
    .folder = "mnist",
    .addresses = {"https://ossci-datasets.s3.amazonaws.com/mnist/",
                  "https://storage.googleapis.com/cvdf-datasets/mnist/"},
    .files = {{"train-images-idx3-ubyte.gz",
               "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609", 9912422},
              {"train-labels-idx1-ubyte.gz",
               "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c", 28881},
              {"t10k-images-idx3-ubyte.gz",
               "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6", 1648877},
              {"t10k-labels-idx1-ubyte.gz",
               "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6", 4542}},
    .subfolders = {"mnist"},
};

static const release_t fashion = {
    .folder = "fashion-mnist",
    .addresses = {"https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
                  "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"},
    .files = {{"train-images-idx3-ubyte.gz",
               "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84", 26421880},
              {"train-labels-idx1-ubyte.gz",
               "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845", 29515},
              {"t10k-images-idx3-ubyte.gz",
               "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073", 4422102},
              {"t10k-labels-idx1-ubyte.gz",
               "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5", 5148}},
    .subfolders = {"fashionmnist", "fashion"},
};

static const release_t emnist = {
    .folder = "emnist",
    .addresses = {"https://biometrics.nist.gov/cs_links/EMNIST/"},
    .files = {{"gzip.zip", "fb9bb67e33772a9cc0b895e4ecf36d2cf35be8b709693c3564cea2a019fcda8e",
               561753746}},
    .subfolders = {"emnist", "gzip", "emnistsourcefiles"},
    .archives = {"gzipzip", "emnistzip", "emnistgzipzip"},
};

static const release_t cifar10 = {
    .folder = "cifar10",
    .addresses = {"https://www.cs.toronto.edu/~kriz/", "https://cave.cs.toronto.edu/kriz/"},
    .files = {{"cifar-10-binary.tar.gz",
               "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd", 170052171}},
    .subfolders = {"cifar10", "cifar10batchesbin", "cifar10binary", "cifar"},
    .archives = {"cifar10binarytargz", "cifar10binarytgz", "cifar10binarytar"},
};

static const release_t cifar100 = {
    .folder = "cifar100",
    .addresses = {"https://www.cs.toronto.edu/~kriz/", "https://cave.cs.toronto.edu/kriz/"},
    .files = {{"cifar-100-binary.tar.gz",
               "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec", 168513733}},
    .subfolders = {"cifar100", "cifar100binary", "cifar"},
    .archives = {"cifar100binarytargz", "cifar100binarytgz", "cifar100binarytar"},
};

#define IDX(classes) .inputs = (size_t)IDX_SIDE * IDX_SIDE, .outputs = (classes)
#define EMNIST(split, classes)                                                                     \
    .release = &emnist, IDX(classes),                                                              \
    .prefixes = {"emnist-" split "-train", "emnist-" split "-test"}

const catalogue_entry_t catalogue[] = {
    {.name = "mnist",
     .release = &mnist,
     IDX(10),
     .prefixes = {"train", "t10k"},
     .signatures = {"5041921314", "7210414959"}},
    {.name = "fashion-mnist",
     .release = &fashion,
     IDX(10),
     .prefixes = {"train", "t10k"},
     .signatures = {"9003027255", "9211614657"}},
    {.name = "emnist", .alias = "emnist-byclass", EMNIST("byclass", 62)},
    {.name = "emnist-bymerge", EMNIST("bymerge", 47)},
    {.name = "emnist-balanced", EMNIST("balanced", 47)},
    {.name = "emnist-letters", EMNIST("letters", 26), .first_label = 1, .is_test_sorted = true},
    {.name = "emnist-digits", EMNIST("digits", 10)},
    {.name = "emnist-mnist", EMNIST("mnist", 10)},
    {.name = "cifar10",
     .release = &cifar10,
     .inputs = CIFAR_INPUTS,
     .outputs = 10,
     .batches = {{"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
                  "data_batch_5.bin"},
                 {"test_batch.bin"}}},
    {.name = "cifar100",
     .release = &cifar100,
     .inputs = CIFAR_INPUTS,
     .outputs = 100,
     .batches = {{"train.bin"}, {"test.bin"}},
     .coarse_outputs = 20},
    {0},
};

const catalogue_entry_t *catalogue_find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const catalogue_entry_t *entry = catalogue; entry->name; entry++) {
        if (names_match(name, entry->name) || (entry->alias && names_match(name, entry->alias)))
            return entry;
        g_string_append_printf(names, "%s, ", entry->name);
    }
    return null_input(error, "unknown dataset \"%s\"; choose from %sor synthetic-MxN", name,
                      names->str);
}

bool catalogue_is_cifar(const catalogue_entry_t *entry)
{
    return entry->batches[PART_TRAIN][0] != NULL;
}

char *name_key(const char *name)
{
    GString *const key = g_string_new(NULL);
    /* A leading dot stays, so that macOS's "._train.bin" is not taken for "train.bin". */
    for (const char *c = name; *c; c++) {
        if (!strchr(c == name ? "-_ " : "-_ .", *c))
            g_string_append_c(key, g_ascii_tolower(*c));
    }
    return g_string_free(key, false);
}

bool names_match(const char *one, const char *other)
{
    g_autofree char *one_key = name_key(one);
    g_autofree char *other_key = name_key(other);
    return strcmp(one_key, other_key) == 0;
}

/* What people have in place of the official files, so that a refusal can name it */

#define PICKLE "the Python pickle version"
#define MATLAB "the MATLAB version"
#define CSV "a CSV edition"

static const struct {
    const char *start;
    const char *what;
} contents[] = {
    {"<", "an HTML or XML error page from a failed download"},
    {"\xEF\xBB\xBF<", "an HTML or XML error page from a failed download"},
    {"version https://git-lfs", "a Git LFS pointer (`git lfs pull` fetches the file itself)"},
    {"label,", CSV},
    {"\x80\x02", PICKLE},
    {"MATLAB", MATLAB},
    {"PK\x03\x04", "a zip archive"},
    {"\x1f\x8b", "gzipped twice"},
};

/* Patterns over keys; "%s" is the key of the dataset's name. */
static const struct {
    const char *dataset; /* NULL: any */
    const char *pattern;
    const char *what;
} editions[] = {
    {NULL, "%spython*", PICKLE},
    {NULL, "%sbatchespy*", PICKLE},
    {NULL, "%spkl*", PICKLE},
    {"cifar10", "databatch?", PICKLE},
    {"cifar10", "testbatch", PICKLE},
    {"cifar100", "meta", PICKLE},
    {NULL, "%smatlab*", MATLAB},
    {NULL, "%sbatchesmat", MATLAB},
    {NULL, "%smat", MATLAB},
    {"cifar10", "databatch?mat", MATLAB},
    {NULL, "%snpz", "the NumPy version"},
    {NULL, "%straincsv*", CSV},
    {NULL, "%stestcsv*", CSV},
};

const char *impostor_by_content(const char *start, size_t size)
{
    if (size == 0)
        return "empty";
    const char *const text = start + strspn(start, " \t\r\n");
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        if (g_str_has_prefix(text, contents[i].start))
            return contents[i].what;
    }
    return strspn(start, "0123456789,;") == IMPOSTOR_BYTES ? CSV : NULL;
}

static const char *edition_of(const char *dataset, const char *key)
{
    g_autofree char *dataset_key = name_key(dataset);
    for (size_t i = 0; i < G_N_ELEMENTS(editions); i++) {
        g_autofree char *pattern = g_strdup_printf(editions[i].pattern, dataset_key);
        if ((!editions[i].dataset || strcmp(editions[i].dataset, dataset) == 0) &&
            g_pattern_match_simple(pattern, key))
            return editions[i].what;
    }
    return NULL;
}

const char *impostor_by_name(const catalogue_entry_t *entry, const char *name)
{
    g_autofree char *key = name_key(name);
    const char *const edition = edition_of(entry->name, key);
    return edition || !entry->alias ? edition : edition_of(entry->alias, key);
}

bool impostor_refuse(const catalogue_entry_t *entry, const char *path, const char *edition,
                     GError **error)
{
    return fail_input(
        error, "%s is %s of %s, which cannot be read; get the %s (%s) with " FETCH_COMMAND, path,
        edition, entry->name, catalogue_is_cifar(entry) ? "binary version" : "IDX files",
        entry->release->files[0].name, entry->name, entry->name);
}
