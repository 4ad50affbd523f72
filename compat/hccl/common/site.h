/* Where the program made a call, for recordings and for messages about its tasks. */
#ifndef ANAX_HCCL_COMMON_SITE_H
#define ANAX_HCCL_COMMON_SITE_H

/* In a public function: its caller, as "module+0xoffset", which addr2line resolves. The text lives
 * as long as the process. NULL if it is unknown. */
#define CALLER_SITE site_of(__builtin_return_address(0))

const char *site_of(const void *return_address);

#endif
