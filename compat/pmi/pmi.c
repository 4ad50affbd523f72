#include "pmi.h"

#include <anax/machine.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { XC_NIDS_PER_CHASSIS = 64, XC_CHASSIS_PER_GROUP = 6, XC_NODES_PER_BLADE = 4 };

/* The innermost launcher comes first: mpirun may itself run under Slurm. */
static const struct launcher {
    const char *rank;
    const char *size;
} launchers[] = {
    {"ANAX_RANK", "ANAX_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"ALPS_APP_PE", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {NULL, NULL},
};

__attribute__((format(printf, 1, 2))) static int fail(const char *format, ...)
{
    char text[256];
    va_list values;

    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    anax_last_error_set(text);
    return PMI_FAIL;
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value;
}

static const struct launcher *find_launcher(void)
{
    for (const struct launcher *launcher = launchers; launcher->rank; launcher++)
        if (is_set(launcher->rank))
            return launcher;
    return NULL;
}

static int read_variable(const char *variable, int *number)
{
    const char *text = getenv(variable);
    char *end;

    if (!text)
        return fail("the launcher has not set %s", variable);
    const long value = strtol(text, &end, 10);
    if (end == text || *end || value < 0 || value > INT_MAX)
        return fail("%s must be a whole number, not '%.40s'", variable, text);
    *number = (int)value;
    return PMI_SUCCESS;
}

/* An MPI library may rely on a real PMI, whose functions these hide. */
static bool hidden_pmi_answers(const char *name, int *number)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    int (*function)(int *);
    int answer = -1;

    memcpy((void *)&function, (const void *)&symbol, sizeof function);
    if (!function || function(&answer) != PMI_SUCCESS || answer < 0)
        return false;
    *number = answer;
    return true;
}

/* A real PMI that is not initialised may answer with a default, so the launcher's word is better.
 */
static int find_number(const char *function, bool is_size, int *number)
{
    const struct launcher *launcher = find_launcher();
    const char *variable = !launcher ? NULL : is_size ? launcher->size : launcher->rank;

    if (!number)
        return PMI_ERR_INVALID_ARG;
    if ((!variable || !is_set(variable)) && hidden_pmi_answers(function, number))
        return PMI_SUCCESS;
    if (variable)
        return read_variable(variable, number);
    *number = is_size;
    return PMI_SUCCESS;
}

int PMI_Get_rank(int *rank)
{
    return find_number(__func__, false, rank);
}

int PMI_Get_size(int *size)
{
    return find_number(__func__, true, size);
}

/* Gives NULL if ANAX_MACHINE is not set. The machine stays for the life of the process. */
static anax_status get_machine(const anax_machine **machine)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static anax_machine *opened;
    anax_status status = ANAX_OK;

    pthread_mutex_lock(&lock);
    if (!opened && is_set("ANAX_MACHINE"))
        status = anax_machine_open(NULL, &opened);
    *machine = opened;
    pthread_mutex_unlock(&lock);
    return status;
}

int PMI_Get_nid(int rank, int *nid)
{
    anax_location location = {.size = sizeof location};
    const anax_machine *machine;
    int own_rank = 0;

    if (rank < 0 || !nid)
        return PMI_ERR_INVALID_ARG;
    if (PMI_Get_rank(&own_rank) != PMI_SUCCESS)
        return PMI_FAIL;
    if (rank != own_rank && !is_set("ANAX_NODES"))
        return fail("rank %d knows the node of rank %d only from ANAX_NODES", own_rank, rank);
    if (get_machine(&machine) != ANAX_OK || anax_locate(machine, rank, &location) != ANAX_OK)
        return PMI_FAIL;
    if (location.nid < 0)
        return fail("the NID of rank %d is unknown; set ANAX_MACHINE and ANAX_NODES", rank);
    *nid = location.nid;
    return PMI_SUCCESS;
}

/* Every XC numbers its slots in the same way. */
static int coordinates_on_this_xc(pmi_nid_t nid, pmi_mesh_coord_t *coordinates)
{
    anax_location location = {.size = sizeof location};
    anax_node_address address;
    int rank = 0;

    if (PMI_Get_rank(&rank) != PMI_SUCCESS || anax_locate(NULL, rank, &location) != ANAX_OK)
        return PMI_FAIL;
    if (!anax_node_address_parse(location.name, &address) || address.family != ANAX_FAMILY_XC)
        return fail("this is not a Cray XC, so coordinates need ANAX_MACHINE");

    const unsigned chassis = nid / XC_NIDS_PER_CHASSIS;
    *coordinates =
        (pmi_mesh_coord_t){chassis / XC_CHASSIS_PER_GROUP, chassis % XC_CHASSIS_PER_GROUP,
                           nid % XC_NIDS_PER_CHASSIS / XC_NODES_PER_BLADE};
    return PMI_SUCCESS;
}

int PMI_Get_meshcoord(pmi_nid_t nid, pmi_mesh_coord_t *coordinates)
{
    const anax_machine *machine;

    if (nid > INT_MAX || !coordinates)
        return PMI_ERR_INVALID_ARG;
    if (get_machine(&machine) != ANAX_OK)
        return PMI_FAIL;
    if (!machine)
        return coordinates_on_this_xc(nid, coordinates);

    const anax_node *node = anax_machine_node(machine, anax_machine_node_of_nid(machine, (int)nid));
    if (!node)
        return fail("%s has no NID %u", anax_machine_describe(machine)->name, (unsigned)nid);
    *coordinates = (pmi_mesh_coord_t){(unsigned)node->x, (unsigned)node->y, (unsigned)node->z};
    return PMI_SUCCESS;
}
