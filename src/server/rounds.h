/* A collective in rounds, each of which is an ordinary call of collectives.h. */
#ifndef ANAX_SERVER_ROUNDS_H
#define ANAX_SERVER_ROUNDS_H

#include <anax/server.h>

struct rounds;

/* Checks and copies the description, into one block for free(). */
anax_status rounds_create(anax_comm *comm, const anax_rounds_spec *spec, struct rounds **rounds);

/* Parts count as rounds. */
uint32_t rounds_count(const struct rounds *rounds);

/* `round` counts from 0. */
anax_status rounds_issue(struct rounds *rounds, uint32_t round, anax_stream *stream);

#endif
