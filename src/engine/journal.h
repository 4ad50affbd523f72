/* Recording real ranks in a file, under ANAX_RECORD. See journal_format.h. */
#ifndef ANAX_ENGINE_JOURNAL_H
#define ANAX_ENGINE_JOURNAL_H

#include "engine/task.h"

/* What one stream writes with. */
struct pen;

/* Whether this process keeps a journal. It counts as one of the `recorders`. */
extern atomic_bool is_journaling;

/* Makes a new communicator known, so that a rank without tasks is on record too. */
void journal_note_comm(const anax_comm *comm);

/* The pen of the running stream, or else of this thread; NULL if it cannot have one. */
struct pen *journal_pen(void);

/* When its stream ends. NULL is allowed. */
void journal_close_pen(struct pen *pen);

/* Runs a task, with `run`, between its beginning and its end. */
anax_status journal_run(struct pen *pen, struct task *task, anax_stream *within,
                        anax_status (*run)(struct task *task, anax_stream *within));

/* Adds a task that is over. */
void journal_note(struct pen *pen, const struct task *task, const anax_stream *within,
                  anax_status status);

#endif
