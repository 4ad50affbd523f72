/* A stream for each line of messages: one peer, direction and tag. A line's messages take turns
 * anyway, so batches share its stream without holding each other up. */
#ifndef ANAX_COLL_MESSAGES_LINES_H
#define ANAX_COLL_MESSAGES_LINES_H

#include <anax/messages.h>
#include <pthread.h>

struct lines {
    pthread_mutex_t mutex; /* held around the calls below, and while their streams are used */
    void *tree;
    size_t count;
};

/* Orders by line, with sends first, so that no peer waits longer than it must. */
int compare_lines(const anax_message *a, const anax_message *b);

anax_status lines_find(struct lines *lines, const anax_message *message, anax_stream **stream);

/* Lets go of all the streams if there are more than `most`. Their queued work goes on. */
void lines_trim(struct lines *lines, size_t most);

/* Without the mutex: waits for the streams, and frees all. */
void lines_destroy(struct lines *lines);

#endif
