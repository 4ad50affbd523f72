/* The rank table, versions 1.0 and 1.2, as one rank sees it. */
#ifndef ANAX_HCCL_COMM_RANK_TABLE_H
#define ANAX_HCCL_COMM_RANK_TABLE_H

#include "comm/layers.h"

enum { MOST_RANKS = 65536 };

struct rank_table {
    int size, servers;
    struct seat seat;
    uint64_t digest;                     /* of who sits where */
    char root_address[INET6_ADDRSTRLEN]; /* of rank 0's host; "" if the table gives none */
    uint32_t root_port;                  /* or 0 */
};

anax_status rank_table_read(const char *path, uint32_t rank, struct rank_table *table);

#endif
