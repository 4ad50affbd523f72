/* --load: shared libraries that add algorithms.
 *
 * Such a library exports `anax_status anax_plugin_init(void)`, which registers them. */
#ifndef ANAX_CLI_COMMON_PLUGINS_H
#define ANAX_CLI_COMMON_PLUGINS_H

/* Loads the file for good and calls its entry, or ends the process with a message. A path without
 * a slash names a file in the working directory. */
void load_plugin(const char *path);

#endif
