/* summary.h: how the class did, for its teachers. The caller owns each result. */
#pragma once

#include "analysis/class/class.h"

#define SUMMARY_TITLE "# Class summary"

/* Markdown: the worst questions and answers, the commonest slips, and what awaits a person. */
char *summary_page(const class_t *class);

/* The gist of that, in one paragraph of plain text. */
char *summary_brief(const class_t *class);
