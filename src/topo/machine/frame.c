/* Checks a machine's spec, and lays out its groups, cabinets and routers. */
#include "base/sized.h"
#include "topo/machine/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROUTERS = 1 << 18, MAX_CABINET_NUMBER = 9999, CHASSIS_PER_XNAME_CABINET = 8 };

static const anax_shape xc_shape = {
    .chassis_per_group = XC_CHASSIS_PER_GROUP,
    .routers_per_chassis = XC_BLADES,
    .blades_per_chassis = XC_BLADES,
    .boards_per_blade = 1,
    .nodes_per_board = XC_NODES_PER_BLADE,
    .nics_per_node = 1,
    .links_per_pair = {1, 3},
};

static anax_status check_range(const char *what, int value, int min, int max)
{
    if (value < min || value > max)
        return REFUSE("%s must be from %d to %d, not %d", what, min, max, value);
    return ANAX_OK;
}

static anax_status check_text(const char *what, const char *text, size_t most)
{
    if (strlen(text) > most)
        return REFUSE("%s is longer than %zu bytes", what, most);
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            return REFUSE("%s holds a control character", what);
    return ANAX_OK;
}

static anax_status check_shape(anax_family family, const anax_shape *shape)
{
    static const anax_shape zero;
    const bool slingshot = family == ANAX_FAMILY_SLINGSHOT;

    if (family == ANAX_FAMILY_XC) {
        if (memcmp(shape, &zero, sizeof zero) != 0 && memcmp(shape, &xc_shape, sizeof zero) != 0)
            return REFUSE("every XC has the same shape, so none can be given");
        return ANAX_OK;
    }
    TRY(check_range("chassis_per_group", shape->chassis_per_group, 1,
                    slingshot ? CHASSIS_PER_XNAME_CABINET : 1024));
    TRY(check_range("routers_per_chassis", shape->routers_per_chassis, 1, slingshot ? 32 : 1024));
    TRY(check_range("blades_per_chassis", shape->blades_per_chassis, 1, slingshot ? 65 : 1024));
    TRY(check_range("boards_per_blade", shape->boards_per_blade, 1, slingshot ? 2 : 1));
    TRY(check_range("nodes_per_board", shape->nodes_per_board, 1, slingshot ? 8 : ANAX_MAX_NODES));
    TRY(check_range("nics_per_node", shape->nics_per_node, 1, ANAX_MAX_NICS));
    TRY(check_range("the links of rank 1 between two routers", shape->links_per_pair[0], 1, 64));
    TRY(check_range("the links of rank 2 between two routers", shape->links_per_pair[1], 1, 64));
    if (!slingshot && shape->blades_per_chassis != shape->routers_per_chassis)
        return REFUSE("a generic machine has one router a blade, not %d for %d blades",
                      shape->routers_per_chassis, shape->blades_per_chassis);
    return ANAX_OK;
}

static anax_status check_spec(const anax_machine_spec *spec)
{
    CHECK_SIZED(anax_machine_spec, spec);
    REQUIRE(spec->name);
    TRY(check_text("the machine's name", spec->name, ANAX_NAME_BYTES - 1));
    TRY(check_text("the description", spec->description ? spec->description : "", 4000));
    TRY(check_text("host_prefix", spec->host_prefix ? spec->host_prefix : "", 64));
    TRY(check_range("host_digits", spec->host_digits, 0, 10));
    if (!anax_family_name(spec->family))
        return REFUSE("there is no family %d", (int)spec->family);
    TRY(check_shape(spec->family, &spec->shape));
    TRY(check_range("cabinets_per_row", spec->cabinets_per_row, 0, MAX_CABINET_NUMBER));
    if (spec->family == ANAX_FAMILY_XC && spec->cabinets_per_row % 2)
        return REFUSE("a group of an XC has two cabinets of one row, so cabinets_per_row cannot "
                      "be %d",
                      spec->cabinets_per_row);
    TRY(check_range("the number of groups", spec->group_count, 1, ANAX_MAX_GROUPS));
    TRY(check_range("the number of joints", spec->joint_count, 0, ANAX_MAX_LINKS / 2));
    REQUIRE(spec->groups);
    if (spec->joint_count > 0)
        REQUIRE(spec->joints);
    return ANAX_OK;
}

static void *duplicate(const void *array, int count, size_t size)
{
    void *copy = malloc((size_t)count * size + 1);

    if (copy && count > 0)
        memcpy(copy, array, (size_t)count * size);
    return copy;
}

static anax_status keep_spec(anax_machine *machine, const anax_machine_spec *spec)
{
    anax_machine_spec *kept = &machine->network;

    *kept = *spec;
    kept->size = sizeof *kept;
    kept->nodes = NULL;
    kept->node_count = 0;
    kept->groups = duplicate(spec->groups, spec->group_count, sizeof *spec->groups);
    kept->joints = duplicate(spec->joints, spec->joint_count, sizeof *spec->joints);
    kept->name = machine_keep_text(machine, spec->name);
    kept->description = machine_keep_text(machine, spec->description ? spec->description : "");
    kept->host_prefix = machine_keep_text(machine, spec->host_prefix ? spec->host_prefix : "");
    if (!kept->groups || !kept->joints || !kept->name || !kept->description || !kept->host_prefix)
        return OUT_OF_MEMORY("a machine");
    if (spec->family == ANAX_FAMILY_XC)
        kept->shape = xc_shape;

    machine->info = (anax_machine_info){.name = kept->name,
                                        .description = kept->description,
                                        .family = kept->family,
                                        .shape = kept->shape,
                                        .assumed = kept->assumed,
                                        .groups = kept->group_count};
    machine->figures = figures_of_family(kept->family);
    return ANAX_OK;
}

static anax_status check_group(const anax_machine *machine, int index, int chassis)
{
    const anax_group_spec *group = &machine->network.groups[index];

    TRY(check_range("a group's x", group->x, 0, MAX_GROUP_NUMBER));
    if (index > 0 && group->x <= group[-1].x)
        return REFUSE("group %d comes after group %d, but their numbers must rise", group->x,
                      group[-1].x);
    TRY(check_range("a group's chassis", chassis, 1, machine->info.shape.chassis_per_group));
    if (machine->info.family != ANAX_FAMILY_SLINGSHOT)
        return ANAX_OK;
    TRY(check_range("a group's cabinet", group->cabinet, 0, MAX_CABINET_NUMBER));
    return check_range("a group's first_chassis", group->first_chassis, 0,
                       CHASSIS_PER_XNAME_CABINET - chassis);
}

static anax_status lay_out_groups(anax_machine *machine)
{
    anax_machine_info *info = &machine->info;
    const anax_group_spec *specs = machine->network.groups;
    int chassis_so_far = 0;

    machine->groups = calloc((size_t)info->groups, sizeof *machine->groups);
    machine->first_chassis = calloc((size_t)info->groups, sizeof(int));
    if (!machine->groups || !machine->first_chassis)
        return OUT_OF_MEMORY("a machine's groups");

    for (int g = 0; g < info->groups; g++) {
        const int chassis = specs[g].chassis ? specs[g].chassis : info->shape.chassis_per_group;
        TRY(check_group(machine, g, chassis));

        const bool shares_cabinet = info->family == ANAX_FAMILY_SLINGSHOT && g > 0 &&
                                    specs[g].cabinet == specs[g - 1].cabinet;
        anax_group *group = &machine->groups[g];
        *group = (anax_group){
            .x = specs[g].x,
            .chassis = chassis,
            .first_cabinet = info->cabinets - shares_cabinet,
            .cabinets = info->family == ANAX_FAMILY_XC && chassis > XC_CHASSIS_PER_CABINET ? 2 : 1,
            .first_router = info->routers,
            .routers = chassis * info->shape.routers_per_chassis,
        };
        machine->first_chassis[g] = chassis_so_far;
        chassis_so_far += chassis;
        info->cabinets = group->first_cabinet + group->cabinets;
        info->routers += group->routers;
        if (info->routers > MAX_ROUTERS)
            return REFUSE("a machine has at most %d routers", MAX_ROUTERS);
    }
    return ANAX_OK;
}

/* Cabinet `half` of group `g`. The cabinets before it have their places. */
static anax_status place_cabinet(anax_machine *machine, int g, int half)
{
    const anax_group_spec *spec = &machine->network.groups[g];
    const anax_family family = machine->info.family;
    const int index = machine->groups[g].first_cabinet + half;
    const int serial = family == ANAX_FAMILY_XC ? 2 * spec->x + half : index;
    const int width = machine->network.cabinets_per_row;
    anax_cabinet *cabinet = &machine->cabinets[index];
    char name[ADDRESS_BYTES];

    if (cabinet->name)
        return ANAX_OK;
    cabinet->row = width ? serial / width : 0;
    cabinet->column = width ? serial % width : serial;
    if (family == ANAX_FAMILY_SLINGSHOT && !width && index > 0) {
        /* Sites give each row a hundred numbers. */
        const bool same_row = spec->cabinet / 100 == spec[-1].cabinet / 100;
        cabinet->row = cabinet[-1].row + !same_row;
        cabinet->column = same_row ? cabinet[-1].column + 1 : 0;
    }

    if (family == ANAX_FAMILY_XC)
        snprintf(name, sizeof name, "c%d-%d", cabinet->column, cabinet->row);
    else if (family == ANAX_FAMILY_SLINGSHOT)
        snprintf(name, sizeof name, "x%d", spec->cabinet);
    else
        snprintf(name, sizeof name, "g%d", spec->x);
    cabinet->name = machine_keep_text(machine, name);
    machine->info.rows = MAX(machine->info.rows, cabinet->row + 1);
    machine->info.columns = MAX(machine->info.columns, cabinet->column + 1);
    return cabinet->name ? ANAX_OK : OUT_OF_MEMORY("a machine's cabinets");
}

static anax_status lay_out_cabinets_and_routers(anax_machine *machine)
{
    const anax_machine_info *info = &machine->info;

    machine->cabinets = calloc((size_t)info->cabinets + 1, sizeof *machine->cabinets);
    machine->routers = calloc((size_t)info->routers + 1, sizeof *machine->routers);
    if (!machine->cabinets || !machine->routers)
        return OUT_OF_MEMORY("a machine's routers");

    for (int g = 0; g < info->groups; g++) {
        const anax_group *group = &machine->groups[g];

        for (int half = 0; half < group->cabinets; half++)
            TRY(place_cabinet(machine, g, half));
        for (int r = 0; r < group->routers; r++) {
            const int y = r / info->shape.routers_per_chassis;
            const int half = group->cabinets > 1 && y >= XC_CHASSIS_PER_CABINET;
            machine->routers[group->first_router + r] = (anax_router){
                g, group->first_cabinet + half, group->x, y, r % info->shape.routers_per_chassis};
        }
    }
    return ANAX_OK;
}

anax_status machine_create_frame(const anax_machine_spec *spec, anax_machine **machine)
{
    TRY(check_spec(spec));

    anax_machine *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a machine");
    anax_status status = keep_spec(made, spec);
    if (status == ANAX_OK)
        status = lay_out_groups(made);
    if (status == ANAX_OK)
        status = lay_out_cabinets_and_routers(made);
    if (status != ANAX_OK) {
        anax_machine_destroy(made);
        return status;
    }
    *machine = made;
    return ANAX_OK;
}
