/* imported.h: what others read of the study `imported`. */
#pragma once

/* The table of what is missing, duplicated or contradictory: kind, file, note. */
#define IMPORT_NOTES_TABLE "import_notes"
