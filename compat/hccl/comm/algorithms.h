/* HCCL_ALGO: the vendor's algorithms between servers, and Anax's nearest ones. */
#ifndef ANAX_HCCL_COMM_ALGORITHMS_H
#define ANAX_HCCL_COMM_ALGORITHMS_H

#include "common/variables.h"

enum { ALGORITHM_OPERATORS = 7 };

struct algorithms {
    const char *of_operator[ALGORITHM_OPERATORS]; /* Anax's name, or NULL for its own choice */
};

anax_status algorithms_parse(struct word text, struct algorithms *algorithms);

/* Does nothing if ANAX_ALGO is set. A deterministic communicator keeps its reductions. */
anax_status algorithms_apply(const struct algorithms *algorithms, bool is_deterministic,
                             anax_comm *comm);

#endif
