/*
 * privilege.h: under sudo, be the user who typed it, and root only for a moment at a time.
 *
 * Files are then the user's from the start, and child programs cannot become root again. The
 * switch is for the whole process, so no other thread may run while it is raised.
 */
#pragma once

#include "common/error.h"

/* Become the user in $SUDO_UID, home and groups included. Does nothing unless run by sudo. */
bool privilege_lower(GError **error);

/* Root between these two, which nest and keep errno. They do nothing unless lowered. */
void privilege_raise(void);
void privilege_release(void);

/* Give up the way back to root. */
void privilege_abandon(void);
