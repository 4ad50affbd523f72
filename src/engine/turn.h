/* Operators for one peer, direction and tag take turns in call order, whatever their streams. */
#ifndef ANAX_ENGINE_TURN_H
#define ANAX_ENGINE_TURN_H

#include "engine/comm.h"

struct turn {
    struct link link;
    const anax_operator *op;
    counter has_come;
};

/* Joins the line. The turn and the operator must stay put until turn_end. */
void turn_begin(anax_comm *comm, struct turn *turn, const anax_operator *op);
void turn_end(anax_comm *comm, struct turn *turn);

#endif
