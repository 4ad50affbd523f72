/* Reads an Aries link dump, which has a line for each tile of each router:
 *   c0-0c0s0a0l01(0:0:0) blue -> c2-0c0s0a0l01(1:0:0) */
#include "tools/readers/formats.h"
#include "tools/readers/xc.h"

#include <stdlib.h>
#include <string.h>

enum { ROUTERS_PER_GROUP = XC_CHASSIS * XC_BLADES };

/* The colours of links by rank, and the links between two routers of a healthy group. */
static const char *const colours[] = {"ptile", "green", "black", "blue"};
static const int usual_links[] = {0, 1, 3};

/* A link as one end sees it. Routers are numbered by their coordinates. */
struct half_link {
    int from, to;
    int line;
};

struct dump {
    struct draft *draft;
    struct half_link *halves;
    int count;
    uint8_t *is_listed; /* a bit for each router */
};

struct tile {
    anax_node_address blade;
    int at[3];
};

static int router_number(const int at[3])
{
    return at[0] * ROUTERS_PER_GROUP + at[1] * XC_BLADES + at[2];
}

static void find_coordinates(int router, int at[3])
{
    at[0] = router / ROUTERS_PER_GROUP;
    at[1] = router % ROUTERS_PER_GROUP / XC_BLADES;
    at[2] = router % XC_BLADES;
}

/* 0 if no link can join the two. */
static int rank_between(const int a[3], const int b[3])
{
    if (a[0] != b[0])
        return 3;
    if ((a[1] == b[1]) == (a[2] == b[2]))
        return 0;
    return a[1] == b[1] ? 1 : 2;
}

/* Reads `mark` and then a number up to `most`. */
static bool read_part(const char **text, char mark, int most, int *number)
{
    const char *at = *text + strspn(*text, " \t");

    if ((*at | ' ') != mark)
        return false;
    at += 1 + strspn(at + 1, " \t");
    if (*at < '0' || *at > '9')
        return false;
    for (*number = 0; *at >= '0' && *at <= '9' && *number <= most; at++)
        *number = *number * 10 + (*at - '0');
    *text = at;
    return *number <= most;
}

static anax_status read_tile(const char **text, struct tile *tile)
{
    const char *start = *text;
    anax_node_address *blade = &tile->blade;
    int ignored;

    *tile = (struct tile){0};
    if (!read_part(text, 'c', XC_MAX_X, &blade->cabinet) ||
        !read_part(text, '-', XC_MAX_X, &blade->row) ||
        !read_part(text, 'c', XC_CAGES - 1, &blade->chassis) ||
        !read_part(text, 's', XC_BLADES - 1, &blade->slot) || !read_part(text, 'a', 0, &ignored) ||
        !read_part(text, 'l', 57, &ignored) || !read_part(text, '(', XC_MAX_X, &tile->at[0]) ||
        !read_part(text, ':', XC_CHASSIS - 1, &tile->at[1]) ||
        !read_part(text, ':', XC_BLADES - 1, &tile->at[2]) || **text != ')')
        return REFUSE("'%.*s' is not a tile of an Aries router, such as c0-0c0s0a0l01(0:0:0)",
                      (int)MIN(strcspn(start, " \t"), 60), start);
    *text += 1 + strspn(*text + 1, " \t");
    return ANAX_OK;
}

/* The dump does not say which slots hold nodes, so all count. */
static anax_status list_blade(struct dump *dump, const struct tile *tile)
{
    struct draft *draft = dump->draft;
    const int router = router_number(tile->at);
    struct listed_node node = listed_at(draft->source->line);

    if (dump->is_listed[router / 8] >> router % 8 & 1)
        return ANAX_OK;
    dump->is_listed[router / 8] |= (uint8_t)(1 << router % 8);
    node.address = tile->blade;
    node.x = tile->at[0];
    node.y = tile->at[1];
    node.z = tile->at[2];
    for (; node.address.node < XC_NODES_PER_BLADE; node.address.node++) {
        TRY(give_cname(draft->source, &node));
        TRY(listing_add(&draft->listing, &node));
    }
    return ANAX_OK;
}

static anax_status read_line(struct dump *dump, const char *text)
{
    struct tile own;
    struct tile peer;
    int rank = 0;

    TRY(read_tile(&text, &own));
    TRY(list_blade(dump, &own));
    while (rank <= 3 && strncasecmp(text, colours[rank], strlen(colours[rank])) != 0)
        rank++;
    if (rank > 3)
        return REFUSE("a tile is green, black, blue or ptile, not '%.20s'", text);
    text += strlen(colours[rank]);
    text += strspn(text, " \t");
    if (strncmp(text, "->", 2) != 0)
        return REFUSE("'->' must follow the colour");
    text += 2 + strspn(text + 2, " \t");
    if (strcasecmp(text, "unused") == 0 || strcasecmp(text, "processor") == 0)
        return ANAX_OK;

    TRY(read_tile(&text, &peer));
    if (*text)
        return REFUSE("'%.20s' follows the second tile", text);
    if (rank == 0 || rank != rank_between(own.at, peer.at))
        return REFUSE("a %s link cannot join (%d,%d,%d) and (%d,%d,%d)", colours[rank], own.at[0],
                      own.at[1], own.at[2], peer.at[0], peer.at[1], peer.at[2]);
    TRY(grow_array(&dump->halves, dump->count, sizeof *dump->halves));
    dump->halves[dump->count++] = (struct half_link){router_number(own.at), router_number(peer.at),
                                                     dump->draft->source->line};
    return ANAX_OK;
}

static int compare_halves(const void *left, const void *right)
{
    const struct half_link *a = left;
    const struct half_link *b = right;

    if (a->from != b->from)
        return a->from - b->from;
    return a->to != b->to ? a->to - b->to : a->line - b->line;
}

/* The links that the dump lists from one router to another. */
static int count_links(const struct dump *dump, int from, int to)
{
    const struct half_link wanted = {from, to, 0};
    int low = 0;
    int count = 0;

    for (int high = dump->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (compare_halves(&dump->halves[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < dump->count && dump->halves[low + count].from == from &&
           dump->halves[low + count].to == to)
        count++;
    return count;
}

/* Global links become joints, and so do local ones that are fewer than usual. */
static anax_status make_joints(const struct dump *dump)
{
    struct draft *draft = dump->draft;
    anax_joint joint;

    for (int i = 0; i < dump->count; i += joint.links) {
        const struct half_link *half = &dump->halves[i];
        const int back = count_links(dump, half->to, half->from);

        find_coordinates(half->from, joint.a);
        find_coordinates(half->to, joint.b);
        joint.links = count_links(dump, half->from, half->to);
        if (joint.links != back)
            return REFUSE_AT(
                draft->source, half->line,
                "%d links lead from (%d,%d,%d) to (%d,%d,%d), but %d lead back; is the "
                "dump complete?",
                joint.links, joint.a[0], joint.a[1], joint.a[2], joint.b[0], joint.b[1], joint.b[2],
                back);
        const int rank = rank_between(joint.a, joint.b);
        if (half->from > half->to || (rank < 3 && joint.links == usual_links[rank]))
            continue;
        TRY(grow_array(&draft->joints, draft->spec.joint_count, sizeof joint));
        draft->joints[draft->spec.joint_count++] = joint;
    }
    draft->spec.joints = draft->joints;
    return ANAX_OK;
}

/* Routes within a group count on all of its routers being joined. */
static anax_status check_group(const struct dump *dump, const anax_group_spec *group, int line)
{
    const int first = group->x * ROUTERS_PER_GROUP;
    const int end = first + (group->chassis ? group->chassis : XC_CHASSIS) * XC_BLADES;
    int a[3];
    int b[3];

    for (int from = first; from < end; from++) {
        find_coordinates(from, a);
        for (int to = from + 1; to < end; to++) {
            find_coordinates(to, b);
            if (rank_between(a, b) && count_links(dump, from, to) == 0)
                return REFUSE_AT(dump->draft->source, line,
                                 "no link joins (%d,%d,%d) and (%d,%d,%d) of the group that starts "
                                 "here, and the model needs one",
                                 a[0], a[1], a[2], b[0], b[1], b[2]);
        }
    }
    return ANAX_OK;
}

static anax_status find_groups(const struct dump *dump)
{
    for (int i = 0; i < dump->count;) {
        anax_group_spec group = {.x = dump->halves[i].from / ROUTERS_PER_GROUP};
        const int line = dump->halves[i].line;

        for (; i < dump->count && dump->halves[i].from / ROUTERS_PER_GROUP == group.x; i++)
            group.chassis = (dump->halves[i].from % ROUTERS_PER_GROUP / XC_BLADES + 1) % XC_CHASSIS;
        TRY(check_group(dump, &group, line));
        TRY(draft_add_group(dump->draft, group, line));
    }
    return ANAX_OK;
}

static anax_status read_dump(struct dump *dump)
{
    struct source *source = dump->draft->source;

    for (const char *line; (line = source_next_line(source));)
        TRY(error_at(source, source->line, read_line(dump, line)));
    if (dump->count == 0)
        return REFUSE_AT(source, source->line, "the dump ends without a link between routers");
    qsort(dump->halves, (size_t)dump->count, sizeof *dump->halves, compare_halves);
    TRY(make_joints(dump));
    return find_groups(dump);
}

anax_status draft_link_dump(struct draft *draft)
{
    struct dump dump = {draft, .is_listed = calloc(XC_MAX_X + 1, ROUTERS_PER_GROUP / 8)};
    const anax_status status = dump.is_listed ? read_dump(&dump) : OUT_OF_MEMORY("a link dump");

    free(dump.is_listed);
    free(dump.halves);
    return status;
}
