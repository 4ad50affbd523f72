/* The processes below this one, whatever their group or session. */
#ifndef ANAX_CLI_LAUNCH_DESCENDANTS_H
#define ANAX_CLI_LAUNCH_DESCENDANTS_H

#include <stdbool.h>

/* From now on a descendant whose parent ends becomes a child of this process. */
void descendants_adopt(void);

bool descendants_exist(void);

/* Kills and reaps them all, except any that this user may not signal. Needs descendants_adopt. */
void descendants_kill(void);

#endif
