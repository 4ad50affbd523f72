/* Writes the JSON machine file, with a line for each group, run of nodes, joint and parameter. */
#include "topo/machine/model.h"

#ifdef ANAX_HAVE_JANSSON

#include "topo/machine/file_fields.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct writer {
    FILE *to;
    bool failed;
    bool first; /* in its list or object */
};

/* Takes over `value`, which is NULL if making it failed. */
static void put(struct writer *writer, json_t *value)
{
    size_t precision = JSON_REAL_PRECISION(15);
    const json_t *real = json_object_get(value, "value");

    /* Fifteen digits print 1e-7 as it is written, but not all values survive them. */
    if (real) {
        char *text = json_dumps(real, JSON_ENCODE_ANY | precision);
        json_t *again = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
        if (!json_equal(real, again))
            precision = JSON_REAL_PRECISION(17);
        json_decref(again);
        free(text);
    }
    if (!value || json_dumpf(value, writer->to, JSON_ENCODE_ANY | precision) != 0)
        writer->failed = true;
    json_decref(value);
}

static void put_member(struct writer *writer, const char *key, json_t *value)
{
    fprintf(writer->to, ",\n  \"%s\": ", key);
    put(writer, value);
}

static void open_member(struct writer *writer, const char *key, char bracket)
{
    fprintf(writer->to, ",\n  \"%s\": %c", key, bracket);
    writer->first = true;
}

static void put_entry(struct writer *writer, const char *key, json_t *value)
{
    fputs(writer->first ? "\n    " : ",\n    ", writer->to);
    if (key)
        fprintf(writer->to, "\"%s\": ", key);
    put(writer, value);
    writer->first = false;
}

static void set(struct writer *writer, json_t *object, const char *key, json_t *value)
{
    writer->failed |= json_object_set_new(object, key, value) != 0;
}

static int field_of(const void *object, const struct integer_field *field)
{
    return *(const int *)((const char *)object + field->offset);
}

static void put_groups(struct writer *writer, const anax_machine_spec *spec)
{
    bool plain = spec->family != ANAX_FAMILY_SLINGSHOT;

    for (int g = 0; g < spec->group_count; g++)
        plain = plain && spec->groups[g].x == g && spec->groups[g].chassis == 0;
    if (plain) {
        put_member(writer, "groups", json_integer(spec->group_count));
        return;
    }
    open_member(writer, "groups", '[');
    for (const anax_group_spec *group = spec->groups; group < spec->groups + spec->group_count;
         group++) {
        json_t *entry = json_object();
        for (const struct integer_field *field = group_fields; field->key; field++) {
            const bool needed = field->offset == offsetof(anax_group_spec, x) ||
                                (field->offset == offsetof(anax_group_spec, cabinet) &&
                                 spec->family == ANAX_FAMILY_SLINGSHOT);
            if (needed || field_of(group, field) > 0)
                set(writer, entry, field->key, json_integer(field_of(group, field)));
        }
        put_entry(writer, NULL, entry);
    }
    fputs("\n  ]", writer->to);
}

static bool has_own_name(const anax_machine *machine, const anax_node *node)
{
    char name[ADDRESS_BYTES];

    machine_default_name(machine, node, name);
    return strcmp(node->name, *name ? name : node->host) != 0;
}

static bool has_own_host(const anax_machine *machine, const anax_node *node)
{
    const bool nameless = machine->info.family == ANAX_FAMILY_GENERIC && node->name == node->host;
    char host[ANAX_NAME_BYTES];

    machine_default_host(machine, node->nid, nameless ? "" : node->name, host);
    return strcmp(node->host, host) != 0;
}

static bool is_named_by_rule(const anax_machine *machine, const anax_node *node)
{
    return !has_own_name(machine, node) && !has_own_host(machine, node);
}

static int64_t slot_of(const anax_shape *shape, const anax_node *node)
{
    return (int64_t)node->chassis * nodes_per_chassis(shape) +
           node->blade * nodes_per_blade(shape) + node->position;
}

static bool continues_run(const anax_machine *machine, const anax_node *node)
{
    const anax_shape *shape = &machine->info.shape;
    const anax_node *last = node - 1;

    return slot_of(shape, node) == slot_of(shape, last) + 1 && node->nid - 1 == last->nid &&
           node->cores == last->cores && node->flags == last->flags &&
           strcmp(node->type, last->type) == 0 && is_named_by_rule(machine, node);
}

static void put_nodes(struct writer *writer, const anax_machine *machine)
{
    const anax_node *const end = machine->nodes + machine->info.nodes;

    open_member(writer, "nodes", '[');
    for (const anax_node *node = machine->nodes; node < end;) {
        int count = 1;
        if (is_named_by_rule(machine, node))
            while (node + count < end && continues_run(machine, node + count))
                count++;

        json_t *entry = json_pack("{s:[iiii],s:i,s:i}", "at", node->x, node->y, node->blade,
                                  node->position, "count", count, "nid", node->nid);
        if (has_own_host(machine, node))
            set(writer, entry, "host", json_string(node->host));
        if (has_own_name(machine, node))
            set(writer, entry, "name", json_string(node->name));
        if (*node->type)
            set(writer, entry, "type", json_string(node->type));
        if (node->cores)
            set(writer, entry, "cores", json_integer(node->cores));
        for (size_t bit = 0; bit < LENGTH(node_flag_keys); bit++)
            if (node->flags >> bit & 1)
                set(writer, entry, node_flag_keys[bit], json_true());
        put_entry(writer, NULL, entry);
        node += count;
    }
    fputs("\n  ]", writer->to);
}

static void put_network(struct writer *writer, const anax_machine_spec *spec)
{
    put_member(writer, "name", json_string(spec->name));
    put_member(writer, "description", json_string(spec->description));
    put_member(writer, "family", json_string(anax_family_name(spec->family)));
    if (spec->family != ANAX_FAMILY_XC) {
        open_member(writer, "shape", '{');
        for (const struct integer_field *field = shape_fields; field->key; field++)
            put_entry(writer, field->key, json_integer(field_of(&spec->shape, field)));
        fputs("\n  }", writer->to);
    }
    put_member(writer, "cabinets_per_row", json_integer(spec->cabinets_per_row));
    put_groups(writer, spec);
    put_member(writer, "cables_per_pair", json_integer(spec->cables_per_pair));
    if (spec->joint_count > 0) {
        open_member(writer, "links", '[');
        for (const anax_joint *joint = spec->joints; joint < spec->joints + spec->joint_count;
             joint++)
            put_entry(writer, NULL,
                      json_pack("[iiiiiii]", joint->a[0], joint->a[1], joint->a[2], joint->b[0],
                                joint->b[1], joint->b[2], joint->links));
        fputs("\n  ]", writer->to);
    }
    put_member(writer, "host_prefix", json_string(spec->host_prefix));
    put_member(writer, "host_digits", json_integer(spec->host_digits));
}

static void put_figures(struct writer *writer, const anax_machine *machine)
{
    json_t *assumed = json_array();

    for (unsigned bit = 1; anax_assumption_name(bit); bit <<= 1)
        if (machine->info.assumed & bit)
            writer->failed |=
                json_array_append_new(assumed, json_string(anax_assumption_name(bit))) != 0;
    put_member(writer, "assumed", assumed);

    open_member(writer, "parameters", '{');
    for (int i = 0; i < PARAMETER_COUNT; i++)
        put_entry(writer, anax_parameter_name((anax_parameter)i),
                  json_pack("{s:f,s:s}", "value", machine->figures.of[i].value, "basis",
                            anax_basis_name(machine->figures.of[i].basis)));
    fputs("\n  }", writer->to);
}

anax_status anax_machine_to_json(const anax_machine *machine, char **text)
{
    char *written = NULL;
    size_t bytes;

    REQUIRE(machine);
    REQUIRE(text);
    struct writer writer = {.to = open_memstream(&written, &bytes)};
    if (!writer.to)
        return OUT_OF_MEMORY("a machine file");

    fprintf(writer.to, "{\n  \"format\": \"%s\",\n  \"version\": %d", MACHINE_FORMAT,
            MACHINE_FORMAT_VERSION);
    put_network(&writer, &machine->network);
    put_nodes(&writer, machine);
    put_figures(&writer, machine);
    fputs("\n}\n", writer.to);
    writer.failed |= ferror(writer.to) != 0;
    if (fclose(writer.to) != 0 || writer.failed) {
        free(written);
        return FAIL(ANAX_ERR_MEMORY, "the machine file could not be made: memory ran out, or the "
                                     "name or the description is not UTF-8");
    }
    *text = written;
    return ANAX_OK;
}

#else

anax_status anax_machine_to_json(const anax_machine *machine, char **text)
{
    (void)machine, (void)text;
    return FAIL(ANAX_ERR_UNSUPPORTED, "a machine file needs Jansson, which this build lacks");
}

#endif
