/* anax_mem_alloc: a few large segments, cut into blocks. */
#ifndef ANAX_TRANSPORT_SHM_ARENA_H
#define ANAX_TRANSPORT_SHM_ARENA_H

/* For when a call fails with memory lent out: a stopped peer may wake and still write to it. The
 * present arenas serve no further allocation, and go when their last block is freed. */
void arenas_retire(void);

#endif
