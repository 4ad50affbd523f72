/* An intrusive, circular, doubly linked list. The head is a link like any other. */
#ifndef ANAX_BASE_LIST_H
#define ANAX_BASE_LIST_H

#include "base/common.h"

struct link {
    struct link *next, *previous;
};

/* clang-format off */
#define LIST_INIT(head) {&(head), &(head)}
/* clang-format on */

/* The body may remove `item`, but no other element. */
#define LIST_FOR_EACH(type, item, head, member)                                                    \
    for (type *item = CONTAINER_OF((head)->next, type, member), *item##_next;                      \
         &item->member != (head) &&                                                                \
         (item##_next = CONTAINER_OF(item->member.next, type, member), true);                      \
         item = item##_next)

static inline void list_init(struct link *head)
{
    head->next = head->previous = head;
}

/* Also tells whether an element is in no list. */
static inline bool list_empty(const struct link *head)
{
    return head->next == head;
}

static inline void list_append(struct link *head, struct link *element)
{
    element->previous = head->previous;
    element->next = head;
    head->previous->next = element;
    head->previous = element;
}

static inline void list_remove(struct link *element)
{
    /* The analyser cannot know that a neighbour's links lead back here. */
    // NOLINTBEGIN(clang-analyzer-unix.Malloc)
    element->previous->next = element->next;
    element->next->previous = element->previous;
    // NOLINTEND(clang-analyzer-unix.Malloc)
    list_init(element);
}

#endif
