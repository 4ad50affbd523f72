/* Programs that cannot pass a file and line, as HCCL's cannot, name a site as "/module+0xOFFSET".
 */
#ifndef ANAX_TOOLS_CHECK_SITES_H
#define ANAX_TOOLS_CHECK_SITES_H

#include "base/text.h"

/* Adds "file:line" if addr2line is installed and the module has line numbers, and else `site`. */
void describe_site(const char *site, struct text *text);

#endif
