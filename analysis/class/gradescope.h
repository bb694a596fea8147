/*
 * gradescope.h: who handed in what, from the submission_metadata.yml of "Export Submissions".
 *
 *     submission_123:
 *       :submitters:
 *       - :name: student-01
 *         :sid: '1001'
 *         :email: student-01@example.edu
 */
#pragma once

#include "common/text.h"

#define GRADESCOPE_METADATA "submission_metadata.yml"
/* It holds the autograder's output for every attempt of every student. */
#define GRADESCOPE_BYTES_LIMIT (1024 * MIB)
enum {
    GRADESCOPE_DEPTH_LIMIT = 64,
    GRADESCOPE_SUBMITTER_LIMIT = 100000,
};

typedef struct {
    char *entry; /* the folder or file beside the metadata; a group's members share one */
    char *name;  /* each of these three may be NULL */
    char *sid;
    char *email;
} submitter_t;

/* An array of submitter_t, in the file's order. The caller owns it. */
GPtrArray *gradescope_parse(const char *yaml, size_t size, GError **error);
