/* Turns a journal's description of a task back into what a recorder would have been given. */
#ifndef ANAX_TOOLS_RECORDING_JOURNAL_UNFOLD_H
#define ANAX_TOOLS_RECORDING_JOURNAL_UNFOLD_H

#include "tools/recording/journals.h"

/* A description, unfolded. Its addresses point to locations. The first three fields are set
 * beforehand, and the rest start as zeros. */
struct unfolded {
    struct library *library;
    const struct journal *journal;
    uint64_t stream;      /* as in anax_task */
    struct unread values; /* that have yet to be unfolded */

    anax_task task;
    uint32_t comm;
    anax_move_spec move;
    anax_call_spec call;
    anax_operator op;
    anax_arguments arguments;
    anax_source sources[ANAX_MAX_OPERANDS];
    anax_destination destinations[ANAX_MAX_OPERANDS];
    struct located_operand {
        anax_address_info location;
        anax_range range;
        uint8_t form;
    } * operands;
    anax_range *ranges;
    anax_piece *pieces;
    size_t *arrays;
    size_t operand_capacity, range_capacity, piece_capacity, array_capacity;
};

/* ANAX_ERR_STATE if it names something that a full journal had no room to announce. */
anax_status journal_unfold(struct unfolded *unfolded, struct unread description);

void unfolded_free(struct unfolded *unfolded);

#endif
