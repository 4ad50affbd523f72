/* Reads the JSON machine file. A key that this version does not know is refused. */
#include "base/text.h"
#include "topo/machine/model.h"

#ifdef ANAX_HAVE_JANSSON

#include "topo/machine/file_fields.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct draft {
    anax_machine_spec spec;
    anax_machine *base;
    anax_group_spec *groups;
    anax_joint *joints;
    struct node_run *runs;
    int run_count;
};

/* `known` lists the keys, with ", " between them. */
static anax_status check_keys(json_t *object, const char *known)
{
    const char *key;
    json_t *value;

    if (!json_is_object(object))
        return REFUSE("an object in braces is needed, with keys from: %s", known);
    json_object_foreach (object, key, value) {
        const char *word = known;
        size_t length = strcspn(word, ",");
        while (strlen(key) != length || strncmp(word, key, length) != 0) {
            if (!word[length])
                return REFUSE("\"%.60s\" is not one of the keys %s", key, known);
            word += length + 2;
            length = strcspn(word, ",");
        }
    }
    return ANAX_OK;
}

static anax_status to_integer(const json_t *value, const char *key, int *integer)
{
    const double number = json_number_value(value);

    if (!json_is_number(value) || number < 0 || number > INT_MAX || number != (int)number)
        return REFUSE("\"%s\" takes whole numbers from 0 to %d", key, INT_MAX);
    *integer = (int)number;
    return ANAX_OK;
}

/* These leave the result alone if the key is absent. */
static anax_status get_integer(const json_t *object, const char *key, int *integer)
{
    const json_t *value = json_object_get(object, key);

    return value ? to_integer(value, key, integer) : ANAX_OK;
}

static anax_status get_text(const json_t *object, const char *key, const char **text)
{
    const json_t *value = json_object_get(object, key);

    if (value && !json_is_string(value))
        return REFUSE("\"%s\" must be text in quotes", key);
    if (value)
        *text = json_string_value(value);
    return ANAX_OK;
}

static anax_status get_fields(json_t *object, const struct integer_field *fields, void *into)
{
    struct text known = {0};

    for (const struct integer_field *field = fields; field->key; field++)
        text_add(&known, "%s%s", field > fields ? ", " : "", field->key);
    TRY(check_keys(object, known.chars));
    for (; fields->key; fields++)
        TRY(get_integer(object, fields->key, (int *)((char *)into + fields->offset)));
    return ANAX_OK;
}

static anax_status to_integers(const json_t *array, const char *key, size_t count, int *integers)
{
    if (json_array_size(array) != count)
        return REFUSE("a list of %zu numbers is needed for \"%s\"", count, key);
    for (size_t i = 0; i < count; i++)
        TRY(to_integer(json_array_get(array, i), key, &integers[i]));
    return ANAX_OK;
}

static anax_status to_choice(const char *text, const char *(*names)(int), int *choice)
{
    struct text known = {0};

    for (int i = 0; names(i); i++) {
        if (text && strcasecmp(text, names(i)) == 0) {
            *choice = i;
            return ANAX_OK;
        }
        text_add(&known, "%s%s", i > 0 ? ", " : "", names(i));
    }
    return REFUSE("\"%.60s\" is not one of %s", text ? text : "", known.chars);
}

static const char *family_names(int index)
{
    return anax_family_name((anax_family)index);
}

static const char *assumption_names(int index)
{
    return anax_assumption_name((anax_assumption)(1 << index));
}

static const char *parameter_names(int index)
{
    return anax_parameter_name((anax_parameter)index);
}

static const char *basis_names(int index)
{
    return anax_basis_name((anax_basis)index);
}

static anax_status in_entry(const char *key, size_t index, anax_status status)
{
    if (status == ANAX_OK)
        return ANAX_OK;
    return FAIL(status, "entry %zu of \"%s\": %s", index + 1, key, anax_last_error());
}

static anax_status require_list(const json_t *value, const char *key)
{
    return json_is_array(value) ? ANAX_OK : REFUSE("\"%s\" must be a list in brackets", key);
}

/* A count, or a list. What an entry leaves out follows from the one before it. */
static anax_status read_groups(json_t *groups, struct draft *draft)
{
    int count = (int)json_array_size(groups);

    if (!json_is_array(groups))
        TRY(to_integer(groups, "groups", &count));
    if (count > ANAX_MAX_GROUPS)
        return REFUSE("a machine has at most %d groups, not %d", ANAX_MAX_GROUPS, count);
    draft->groups = calloc((size_t)count + 1, sizeof *draft->groups);
    if (!draft->groups)
        return OUT_OF_MEMORY("a machine's groups");
    for (size_t g = 0; g < (size_t)count; g++) {
        anax_group_spec *group = &draft->groups[g];
        group->x = g > 0 ? MIN(group[-1].x, MAX_GROUP_NUMBER) + 1 : 0;
        if (draft->spec.family == ANAX_FAMILY_SLINGSHOT)
            group->cabinet = g > 0 ? MIN(group[-1].cabinet, MAX_GROUP_NUMBER) + 1 : 1000;
        if (json_is_array(groups))
            TRY(in_entry("groups", g, get_fields(json_array_get(groups, g), group_fields, group)));
    }
    draft->spec.groups = draft->groups;
    draft->spec.group_count = count;
    return ANAX_OK;
}

static anax_status read_joints(const json_t *links, struct draft *draft)
{
    const size_t count = json_array_size(links);

    TRY(require_list(links, "links"));
    draft->joints = calloc(count + 1, sizeof *draft->joints);
    if (!draft->joints)
        return OUT_OF_MEMORY("a machine's links");
    for (size_t i = 0; i < count; i++) {
        int n[7];
        TRY(in_entry("links", i, to_integers(json_array_get(links, i), "links", LENGTH(n), n)));
        draft->joints[i] = (anax_joint){{n[0], n[1], n[2]}, {n[3], n[4], n[5]}, n[6]};
    }
    draft->spec.joints = draft->joints;
    draft->spec.joint_count = (int)count;
    return ANAX_OK;
}

static anax_status read_run(json_t *entry, struct node_run *run)
{
    anax_node_spec *node = &run->first;
    int at[4] = {CONTINUED};

    *run = (struct node_run){.first.nid = CONTINUED, .count = TO_THE_END};
    TRY(check_keys(entry, "at, count, nid, host, name, type, cores, service, down, interactive"));
    if (json_object_get(entry, "at"))
        TRY(to_integers(json_object_get(entry, "at"), "at", LENGTH(at), at));
    node->x = at[0];
    node->chassis = at[1];
    node->blade = at[2];
    node->position = at[3];
    TRY(get_text(entry, "host", &node->host));
    TRY(get_text(entry, "name", &node->name));
    TRY(get_text(entry, "type", &node->type));
    TRY(get_integer(entry, "nid", &node->nid));
    TRY(get_integer(entry, "cores", &node->cores));
    if (node->host || node->name)
        run->count = 1;
    TRY(get_integer(entry, "count", &run->count));
    for (size_t bit = 0; bit < LENGTH(node_flag_keys); bit++) {
        const json_t *flag = json_object_get(entry, node_flag_keys[bit]);
        if (flag && !json_is_boolean(flag))
            return REFUSE("\"%s\" must be true or false", node_flag_keys[bit]);
        node->flags |= (unsigned)json_is_true(flag) << bit;
    }
    return ANAX_OK;
}

static anax_status read_runs(const json_t *nodes, struct draft *draft)
{
    const size_t count = json_array_size(nodes);

    TRY(require_list(nodes, "nodes"));
    draft->runs = calloc(count + 1, sizeof *draft->runs);
    if (!draft->runs)
        return OUT_OF_MEMORY("a machine's nodes");
    for (size_t i = 0; i < count; i++)
        TRY(in_entry("nodes", i, read_run(json_array_get(nodes, i), &draft->runs[i])));
    draft->run_count = (int)count;
    return ANAX_OK;
}

static anax_status read_assumed(const json_t *assumed, anax_machine_spec *spec)
{
    TRY(require_list(assumed, "assumed"));
    spec->assumed = 0;
    for (size_t i = 0; i < json_array_size(assumed); i++) {
        const char *name = json_string_value(json_array_get(assumed, i));
        int bit = 0;
        TRY(in_entry("assumed", i, to_choice(name, assumption_names, &bit)));
        spec->assumed |= 1U << bit;
    }
    return ANAX_OK;
}

/* A number, which counts as assumed, or an object with its basis. */
static anax_status read_parameter(const char *key, json_t *value, anax_machine *machine)
{
    const char *basis_name = anax_basis_name(ANAX_BASIS_ASSUMED);
    int parameter = 0;
    int basis = 0;

    TRY(to_choice(key, parameter_names, &parameter));
    if (json_is_object(value)) {
        TRY(check_keys(value, "value, basis"));
        TRY(get_text(value, "basis", &basis_name));
        value = json_object_get(value, "value");
    }
    TRY(to_choice(basis_name, basis_names, &basis));
    if (!json_is_number(value))
        return REFUSE("\"%s\" needs a number", key);
    return anax_machine_set_parameter(machine, (anax_parameter)parameter, json_number_value(value),
                                      (anax_basis)basis);
}

static anax_status read_parameters(json_t *parameters, anax_machine *machine)
{
    const char *key;
    json_t *value;

    if (parameters && !json_is_object(parameters))
        return REFUSE("an object in braces is needed");
    json_object_foreach (parameters, key, value) {
        TRY(read_parameter(key, value, machine));
    }
    return ANAX_OK;
}

static anax_status check_version(const json_t *root)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    int version = 0;

    if (!format || strcmp(format, MACHINE_FORMAT) != 0 || !json_object_get(root, "version"))
        return REFUSE("a machine file needs \"format\": \"%s\" and \"version\": %d", MACHINE_FORMAT,
                      MACHINE_FORMAT_VERSION);
    TRY(get_integer(root, "version", &version));
    if (version != MACHINE_FORMAT_VERSION)
        return REFUSE("the file has version %d, but this Anax reads version %d", version,
                      MACHINE_FORMAT_VERSION);
    return ANAX_OK;
}

/* Starts from a built-in machine, or from a family's defaults. */
static anax_status start_draft(const json_t *root, struct draft *draft)
{
    const char *base = NULL;
    const char *family_name = NULL;
    int choice = 0;

    TRY(get_text(root, "base", &base));
    TRY(get_text(root, "family", &family_name));
    if (!base == !family_name)
        return REFUSE("a machine file needs either \"family\" or \"base\"");
    if (base) {
        TRY(error_in("\"base\"", to_choice(base, anax_machine_builtin, &choice)));
        TRY(anax_machine_open(base, &draft->base));
        draft->spec = draft->base->network;
        return ANAX_OK;
    }

    TRY(error_in("\"family\"", to_choice(family_name, family_names, &choice)));
    if (!json_object_get(root, "name") || !json_object_get(root, "groups"))
        return REFUSE("a machine file needs \"name\" and \"groups\"");
    draft->spec = (anax_machine_spec){.size = sizeof draft->spec,
                                      .family = (anax_family)choice,
                                      .host_prefix = "nid",
                                      .host_digits = choice == ANAX_FAMILY_XC ? 5 : 6,
                                      .cables_per_pair = -1};
    if (choice != ANAX_FAMILY_XC)
        draft->spec.shape = (anax_shape){1, 1, 1, 1, 1, 1, {1, 1}};
    return ANAX_OK;
}

static anax_status read_network(json_t *root, struct draft *draft)
{
    anax_machine_spec *spec = &draft->spec;
    json_t *shape = json_object_get(root, "shape");
    json_t *groups = json_object_get(root, "groups");
    const json_t *links = json_object_get(root, "links");
    const json_t *assumed = json_object_get(root, "assumed");

    TRY(get_text(root, "name", &spec->name));
    TRY(get_text(root, "description", &spec->description));
    TRY(get_text(root, "host_prefix", &spec->host_prefix));
    TRY(get_integer(root, "host_digits", &spec->host_digits));
    TRY(get_integer(root, "cabinets_per_row", &spec->cabinets_per_row));
    TRY(get_integer(root, "cables_per_pair", &spec->cables_per_pair));
    if (shape)
        TRY(error_in("\"shape\"", get_fields(shape, shape_fields, &spec->shape)));
    if (groups)
        TRY(read_groups(groups, draft));
    if (links)
        TRY(read_joints(links, draft));
    if (assumed)
        TRY(read_assumed(assumed, spec));
    else if (!links && !draft->base)
        spec->assumed = ANAX_ASSUMED_CABLING;
    if (spec->cables_per_pair < 0 && !links && spec->group_count > 1)
        return REFUSE("a machine of several groups needs \"cables_per_pair\" or \"links\"");
    spec->cables_per_pair = MAX(spec->cables_per_pair, 0);
    return ANAX_OK;
}

static anax_status read_machine(json_t *root, struct draft *draft, anax_machine **machine)
{
    static const struct node_run every_slot = {{.x = CONTINUED, .nid = CONTINUED}, TO_THE_END};
    const json_t *nodes = json_object_get(root, "nodes");

    TRY(check_version(root));
    TRY(check_keys(root, "format, version, base, name, description, family, shape, "
                         "cabinets_per_row, groups, cables_per_pair, links, host_prefix, "
                         "host_digits, nodes, assumed, parameters"));
    TRY(start_draft(root, draft));
    TRY(read_network(root, draft));
    if (nodes) {
        TRY(read_runs(nodes, draft));
        TRY(machine_create_from_runs(&draft->spec, draft->runs, draft->run_count, machine));
    } else if (draft->base && !draft->groups && !json_object_get(root, "shape")) {
        TRY(machine_create_with_nodes_of(&draft->spec, draft->base, machine));
    } else {
        TRY(machine_create_from_runs(&draft->spec, &every_slot, 1, machine));
    }
    if (draft->base) {
        (*machine)->figures = draft->base->figures;
        machine_apply_figures(*machine);
    }
    return error_in("\"parameters\"",
                    read_parameters(json_object_get(root, "parameters"), *machine));
}

static bool starts_as_object(const char *text, size_t bytes)
{
    while (bytes > 0 && *text && strchr(" \t\r\n", *text))
        text++, bytes--;
    return bytes > 0 && *text == '{';
}

anax_status anax_machine_parse(const char *text, size_t bytes, const char *origin,
                               anax_machine **machine)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct draft draft = {0};
    anax_machine *made = NULL;
    json_error_t error;

    REQUIRE(text);
    REQUIRE(origin);
    REQUIRE(machine);
    if (bytes > MAX_MACHINE_FILE_BYTES)
        return REFUSE("%s: a machine file has at most %d MiB", origin,
                      MAX_MACHINE_FILE_BYTES >> 20);
    const size_t skipped = bytes >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    json_t *root = json_loadb(text + skipped, bytes - skipped, JSON_REJECT_DUPLICATES, &error);
    if (!root && !starts_as_object(text + skipped, bytes - skipped))
        return REFUSE(
            "%s:%d: this is not a machine file, which is JSON in UTF-8; `anax topo export "
            "json --from FILE` turns a dump into one",
            origin, error.line);
    if (!root)
        return REFUSE("%s:%d: %s", origin, error.line, error.text);

    const anax_status status = error_in(origin, read_machine(root, &draft, &made));
    if (status == ANAX_OK)
        *machine = made;
    else
        anax_machine_destroy(made);
    anax_machine_destroy(draft.base);
    free(draft.groups);
    free(draft.joints);
    free(draft.runs);
    json_decref(root);
    return status;
}

#else

anax_status anax_machine_parse(const char *text, size_t bytes, const char *origin,
                               anax_machine **machine)
{
    (void)text, (void)bytes, (void)machine;
    REQUIRE(origin);
    return FAIL(ANAX_ERR_UNSUPPORTED, "%s: reading it needs Jansson, which this build lacks",
                origin);
}

#endif
