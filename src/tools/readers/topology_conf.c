/* Reads Slurm's topology.conf: a switch or a block on each line, as KEY=VALUE words. */
#include "tools/readers/switches.h"

#include <string.h>

#define BLANKS " \t"

/* Cuts off the next word. Blanks may surround its '=', and stand in brackets or in quotes. */
static anax_status cut_pair(char **rest, char **key, char **value)
{
    char *key_end = *rest + strcspn(*rest, "=" BLANKS);
    char *end = key_end + strspn(key_end, BLANKS);

    if (*end != '=')
        return REFUSE("'%.*s' is not of the form KEY=VALUE", (int)MIN(key_end - *rest, 60), *rest);
    end += 1 + strspn(end + 1, BLANKS);
    *key = *rest;
    *value = end;
    for (bool enclosed = false, quoted = false; *end; end++) {
        if (strchr(BLANKS, *end) && !enclosed && !quoted && end[-1] != ',')
            break;
        quoted ^= *end == '"';
        enclosed = *end == '[' || (enclosed && *end != ']');
    }
    *rest = end + strspn(end, BLANKS);
    *key_end = *end = '\0';
    *value = trim_field(*value);
    return ANAX_OK;
}

static bool is_key(const char *key, const char *name)
{
    return strcasecmp(key, name) == 0;
}

static anax_status read_line(char *line, int number, struct switch_tree *tree)
{
    bool named = false;

    while (*line) {
        char *key;
        char *value;
        TRY(cut_pair(&line, &key, &value));

        if (is_key(key, "RingName"))
            return REFUSE("a ring is no Dragonfly; trees and blocks can be read");
        if (!named && (is_key(key, "SwitchName") || is_key(key, "BlockName"))) {
            TRY(switch_tree_add(tree, value, number));
            named = true;
        } else if (named && is_key(key, "Nodes")) {
            TRY(switch_tree_add_nodes(tree, value));
        } else if (named && is_key(key, "Switches")) {
            TRY(switch_tree_add_children(tree, value));
        } else if (!is_key(key, "BlockSizes") && !(named && is_key(key, "LinkSpeed"))) {
            return REFUSE("%.40s= is out of place: a line has SwitchName= or BlockName=, and then "
                          "Nodes=, Switches= or LinkSpeed=",
                          key);
        }
    }
    return ANAX_OK;
}

anax_status read_topology_conf(struct source *source, struct switch_tree *tree)
{
    for (char *line; (line = source_next_line(source));) {
        const int number = source->line;
        char *end = line + strlen(line);

        while (end > line && end[-1] == '\\') {
            const char *more = source_next_line(source);
            const size_t length = more ? strlen(more) : 0;
            memmove(--end, more ? more : "", length + 1);
            end += length;
        }
        TRY(error_at(source, number, read_line(line, number, tree)));
    }
    return ANAX_OK;
}
