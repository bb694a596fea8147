/* download.h: the students in an LMS's download, in a folder of submissions, or in a list. */
#pragma once

#include "analysis/class/class.h"

/* An archive that is named alone may unpack to the larger of the first two, up to the third. */
#define DOWNLOAD_LEAST_BYTES SUBMISSION_UNPACKED_LIMIT
#define DOWNLOAD_RATIO_LIMIT ((size_t)50)
#define DOWNLOAD_BYTES_LIMIT (65536 * MIB)
#define DOWNLOAD_ENTRY_LIMIT ((size_t)1000000)

/*
 * With `is_one_student`, a lone folder is one submission whatever it holds. The students' paths
 * last as long as the grader's scratch folder. The caller owns the result.
 */
class_t *download_open(char *const *paths, const grader_t *grader, bool is_one_student,
                       GError **error);
