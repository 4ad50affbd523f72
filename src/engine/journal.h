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

/* Each host has its own id for a window, so it is named after the call that made it. */
void journal_note_window(const struct region *window, uint64_t call);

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

/* ---- For the short cuts, on an operator's stream that has a pen ----
 *
 * A short cut never waits for long, so its task is added once it has ended. A post's `number`
 * counts from counter_origin. */

void journal_quick_post(anax_channel *channel, const anax_envelope *envelope, const void *payload,
                        size_t bytes, const anax_stream *within, const char *site, uint64_t number);
void journal_quick_take(anax_channel *channel, const anax_envelope *envelope, const void *payload,
                        size_t bytes, const anax_stream *within, const char *site, uint64_t number);
void journal_quick_take_move(anax_channel *channel, const anax_envelope *envelope,
                             const anax_move_spec *move, size_t bytes, const anax_stream *within,
                             const char *site, uint64_t number);
void journal_quick_record(anax_channel *channel, int index, const anax_stream *within,
                          const char *site, uint64_t number);
void journal_quick_wait(anax_channel *channel, int index, const anax_stream *within,
                        const char *site, uint64_t number);
void journal_quick_move(const anax_move_spec *move, const anax_stream *within, const char *site);
void journal_quick_copy(void *to, const void *from, size_t bytes, const anax_stream *within,
                        const char *site);

/* Enclose a blocking collective. The first says whether it spends all its time in tasks, and the
 * second returns `status`. */
bool journal_quick_launch(const anax_stream *own, const char *site);
anax_status journal_quick_return(struct pen *pen, anax_status status, bool is_all_tasks);

#endif
