/* The calls of Cray's PMI with which a program finds its place in the network, on top of Anax.
 * Build with `pkg-config --cflags --libs anax-pmi`. It is compatible in source, not in binary.
 *
 * None needs to be initialised or talks to other ranks, and any thread may call them. After
 * PMI_FAIL, anax_last_error() of <anax/status.h> gives the reason. */
#ifndef ANAX_PMI_H
#define ANAX_PMI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMI_SUCCESS 0
#define PMI_FAIL (-1)
#define PMI_ERR_INVALID_ARG 3

typedef uint32_t pmi_nid_t;

typedef struct pmi_mesh_coord {
    unsigned mesh_x; /* the group */
    unsigned mesh_y; /* the chassis in the group */
    unsigned mesh_z; /* the router in the chassis */
} pmi_mesh_coord_t;

/* As the launcher tells them. Without a launcher a program is rank 0 of 1. */
int PMI_Get_rank(int *rank);
int PMI_Get_size(int *size);

/* Another rank's NID is known only from ANAX_NODES. */
int PMI_Get_nid(int rank, int *nid);

/* Needs ANAX_MACHINE, except on a Cray XC. */
int PMI_Get_meshcoord(pmi_nid_t nid, pmi_mesh_coord_t *coordinates);

#ifdef __cplusplus
}
#endif

#endif
