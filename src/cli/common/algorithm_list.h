/* The value of --algo: names of algorithms, "all" or "auto", with commas between them. */
#ifndef ANAX_CLI_COMMON_ALGORITHM_LIST_H
#define ANAX_CLI_COMMON_ALGORITHM_LIST_H

#include <stdbool.h>
#include <stdint.h>

/* Loads those that are in packages. Ends the process if a name is an algorithm of none of
 * `collectives`, in which bit i stands for collective i. */
void algorithm_list_require(const char *list, uint64_t collectives);

/* "all" covers every name but "auto". */
bool algorithm_list_has(const char *list, const char *name);

#endif
