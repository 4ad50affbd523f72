/* Reads Slurm's topology.yaml: a list of topologies, of which the default one counts. */
#include "tools/readers/switches.h"

#ifdef ANAX_HAVE_YAML

#include <string.h>
#include <yaml.h>

/* The parser's time grows with the square of either. */
enum { MAX_NESTING = 32, MAX_ANCHORS = 1000 };
enum { MAX_YAML_BYTES = 32 << 20 };

struct reader {
    const struct source *source;
    struct switch_tree *tree;
    yaml_document_t document;
};

static anax_status refuse_syntax(const struct source *source, const yaml_parser_t *parser)
{
    if (parser->error == YAML_MEMORY_ERROR)
        return OUT_OF_MEMORY(source->path);
    return REFUSE_AT(source, (int)parser->problem_mark.line + 1, "%s",
                     parser->problem ? parser->problem : "this is not YAML");
}

static anax_status check_limits(const struct source *source, yaml_parser_t *parser)
{
    for (int nesting = 0, anchors = 0;;) {
        yaml_token_t token;
        if (!yaml_parser_scan(parser, &token))
            return refuse_syntax(source, parser);

        const yaml_token_type_t type = token.type;
        const int line = (int)token.start_mark.line + 1;
        yaml_token_delete(&token);
        nesting +=
            type == YAML_FLOW_SEQUENCE_START_TOKEN || type == YAML_FLOW_MAPPING_START_TOKEN ||
            type == YAML_BLOCK_SEQUENCE_START_TOKEN || type == YAML_BLOCK_MAPPING_START_TOKEN;
        if (nesting > 0)
            nesting -= type == YAML_FLOW_SEQUENCE_END_TOKEN ||
                       type == YAML_FLOW_MAPPING_END_TOKEN || type == YAML_BLOCK_END_TOKEN;
        anchors += type == YAML_ANCHOR_TOKEN || type == YAML_ALIAS_TOKEN;
        if (nesting > MAX_NESTING || anchors > MAX_ANCHORS)
            return REFUSE_AT(source, line, "the limits are %d levels, and %d anchors and aliases",
                             MAX_NESTING, MAX_ANCHORS);
        if (type == YAML_STREAM_END_TOKEN)
            return ANAX_OK;
    }
}

static int line_of(const yaml_node_t *node)
{
    return (int)node->start_mark.line + 1;
}

/* NULL for anything but a scalar. */
static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* NULL past the end, and for anything but a sequence. */
static yaml_node_t *item_of(struct reader *reader, const yaml_node_t *node, int index)
{
    if (!node || node->type != YAML_SEQUENCE_NODE ||
        index >= node->data.sequence.items.top - node->data.sequence.items.start)
        return NULL;
    return yaml_document_get_node(&reader->document, node->data.sequence.items.start[index]);
}

static yaml_node_t *member_of(struct reader *reader, const yaml_node_t *node, const char *key)
{
    if (!node || node->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const char *name = text_of(yaml_document_get_node(&reader->document, pair->key));
        if (name && strcasecmp(name, key) == 0)
            return yaml_document_get_node(&reader->document, pair->value);
    }
    return NULL;
}

/* `names` is a hostlist, a sequence of them, or NULL. */
static anax_status read_names(struct reader *reader, const yaml_node_t *names,
                              anax_status (*add)(struct switch_tree *, const char *))
{
    const bool several = names && names->type == YAML_SEQUENCE_NODE;
    const yaml_node_t *item = several ? item_of(reader, names, 0) : names;

    for (int next = 1; item; item = item_of(reader, names, next++))
        TRY(error_at(reader->source, line_of(item),
                     text_of(item) ? add(reader->tree, text_of(item))
                                   : REFUSE("a hostlist is needed here")));
    return ANAX_OK;
}

static anax_status read_switch(struct reader *reader, const yaml_node_t *entry, const char *kind)
{
    const char *name = text_of(member_of(reader, entry, kind));
    const yaml_node_t *nodes = member_of(reader, entry, "nodes");
    const yaml_node_t *children = member_of(reader, entry, "children");

    if (!name || (!nodes && !children && strcmp(kind, "switch") == 0))
        return REFUSE_AT(reader->source, line_of(entry),
                         "the entry needs `%s:` with a name, and its nodes or children", kind);
    TRY(error_at(reader->source, line_of(entry),
                 switch_tree_add(reader->tree, name, line_of(entry))));
    TRY(read_names(reader, nodes, switch_tree_add_nodes));
    return read_names(reader, children, switch_tree_add_children);
}

/* The first that is marked as the default, or else the first. */
static const yaml_node_t *choose_topology(struct reader *reader, const yaml_node_t *root)
{
    const yaml_node_t *topology;

    for (int i = 0; (topology = item_of(reader, root, i)); i++) {
        const char *mark = text_of(member_of(reader, topology, "cluster_default"));
        if (mark && (strcasecmp(mark, "true") == 0 || strcasecmp(mark, "yes") == 0))
            return topology;
    }
    return root && root->type == YAML_MAPPING_NODE ? root : item_of(reader, root, 0);
}

static anax_status read_document(struct reader *reader)
{
    const yaml_node_t *topology =
        choose_topology(reader, yaml_document_get_root_node(&reader->document));
    const yaml_node_t *switches =
        member_of(reader, member_of(reader, topology, "tree"), "switches");
    const yaml_node_t *blocks = member_of(reader, member_of(reader, topology, "block"), "blocks");
    const yaml_node_t *entry;

    if (!switches && !blocks)
        return REFUSE_AT(reader->source, topology ? line_of(topology) : 1,
                         "the default topology has neither tree.switches nor block.blocks, and "
                         "other kinds are no Dragonflies");
    for (int i = 0; (entry = item_of(reader, switches ? switches : blocks, i)); i++)
        TRY(read_switch(reader, entry, switches ? "switch" : "block"));
    return ANAX_OK;
}

static anax_status start_parser(const struct source *source, yaml_parser_t *parser)
{
    if (!yaml_parser_initialize(parser))
        return OUT_OF_MEMORY(source->path);
    yaml_parser_set_input_string(parser, (const unsigned char *)source->text, source->bytes);
    return ANAX_OK;
}

anax_status read_topology_yaml(struct source *source, struct switch_tree *tree)
{
    struct reader reader = {.source = source, .tree = tree};
    yaml_parser_t parser;

    if (source->bytes > MAX_YAML_BYTES)
        return REFUSE("%s: topology.yaml has at most %d MiB", source->path, MAX_YAML_BYTES >> 20);
    TRY(start_parser(source, &parser));
    anax_status status = check_limits(source, &parser);
    yaml_parser_delete(&parser);
    TRY(status);

    TRY(start_parser(source, &parser));
    if (yaml_parser_load(&parser, &reader.document)) {
        status = read_document(&reader);
        yaml_document_delete(&reader.document);
    } else {
        status = refuse_syntax(source, &parser);
    }
    yaml_parser_delete(&parser);
    return status;
}

#else

anax_status read_topology_yaml(struct source *source, struct switch_tree *tree)
{
    (void)tree;
    return FAIL(ANAX_ERR_UNSUPPORTED, "%s: reading it needs libyaml, which this build lacks",
                source->path);
}

#endif
