#include "tools/place/partitioner.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef ANAX_HAVE_SCOTCH
#include <scotch.h>
#endif

static _Thread_local enum { IDLE, PARTITIONING, EXPLAINED } state;

/* Scotch leaves its two ways of reporting to whoever links it. They may also be called for a
 * program's own use of Scotch, and then print as those of libscotcherr do. */
#define SCOTCH_HOOK __attribute__((weak, visibility("default"))) PRINTF_LIKE(1, 2)

static PRINTF_LIKE(2, 0) void hear(bool is_error, const char *format, va_list arguments)
{
    if (state == IDLE) {
        fputs(is_error ? "ERROR: " : "WARNING: ", stderr);
        vfprintf(stderr, format, arguments);
        fputc('\n', stderr);
    } else if (is_error && state == PARTITIONING) {
        error_vformat(format, arguments);
        state = EXPLAINED;
    }
}

SCOTCH_HOOK void SCOTCH_errorPrint(const char *const format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    hear(true, format, arguments);
    va_end(arguments);
}

SCOTCH_HOOK void SCOTCH_errorPrintW(const char *const format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    hear(false, format, arguments);
    va_end(arguments);
}

#ifdef ANAX_HAVE_SCOTCH

/* Scotch adds weights in its own integers, which may have 32 bits. */
#define MOST_TOTAL_WEIGHT (INT64_C(1) << 28)

/* Its parser of strategies and its random numbers may be global. */
static pthread_mutex_t scotch_lock = PTHREAD_MUTEX_INITIALIZER;

struct problem {
    SCOTCH_Num vertex_count, arc_count, part_count;
    SCOTCH_Num *first, *ends, *weights, *sizes, *part;
};

anax_status partitioner_check(void)
{
    if (SCOTCH_numSizeof() != (int)sizeof(SCOTCH_Num))
        return FAIL(ANAX_ERR_UNSUPPORTED,
                    "the Scotch library has integers of %d bytes, but Anax was built for %zu",
                    SCOTCH_numSizeof(), sizeof(SCOTCH_Num));
    return ANAX_OK;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

static void state_problem(const struct graph *graph, const struct parts *parts,
                          struct problem *problem)
{
    int64_t total = 0;
    int64_t unit = 0;

    for (int i = 0; i < problem->arc_count; i++) {
        total += graph->arcs[i].weight;
        unit = common_divisor(graph->arcs[i].weight, unit);
    }
    unit = MAX(unit, total / MOST_TOTAL_WEIGHT + 1);
    for (int i = 0; i < problem->arc_count; i++) {
        problem->ends[i] = graph->arcs[i].to;
        problem->weights[i] = (SCOTCH_Num)MAX(graph->arcs[i].weight / unit, 1);
    }
    for (int v = 0; v <= graph->count; v++)
        problem->first[v] = graph->first[v];
    for (int p = 0; p < parts->count; p++)
        problem->sizes[p] = parts->sizes[p];
}

#if SCOTCH_VERSION >= 7

/* With one thread and random numbers of its own, the result depends on the seed alone. */
static bool map_graph(SCOTCH_Graph *graph, SCOTCH_Arch *target, SCOTCH_Strat *strategy, int seed,
                      SCOTCH_Num *part)
{
    SCOTCH_Context context;
    SCOTCH_Graph bound;

    if (SCOTCH_graphInit(&bound) != 0 || SCOTCH_contextInit(&context) != 0)
        return false;

    bool done = SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) == 0 &&
                SCOTCH_contextRandomClone(&context) == 0 &&
                SCOTCH_contextThreadSpawn(&context, 1, NULL) == 0;
    if (done) {
        SCOTCH_contextRandomSeed(&context, seed);
        SCOTCH_contextRandomReset(&context);
        done = SCOTCH_contextBindGraph(&context, graph, &bound) == 0 &&
               SCOTCH_graphMap(&bound, target, strategy, part) == 0;
    }
    SCOTCH_graphExit(&bound);
    SCOTCH_contextExit(&context);
    return done;
}

#else

static bool map_graph(SCOTCH_Graph *graph, SCOTCH_Arch *target, SCOTCH_Strat *strategy, int seed,
                      SCOTCH_Num *part)
{
    SCOTCH_randomSeed(seed);
    SCOTCH_randomReset();
    return SCOTCH_graphMap(graph, target, strategy, part) == 0;
}

#endif

static bool solve(const struct problem *problem, enum strategy strategy, int seed)
{
    SCOTCH_Graph graph;
    SCOTCH_Arch target;
    SCOTCH_Strat chosen;

    if (SCOTCH_graphInit(&graph) != 0 || SCOTCH_archInit(&target) != 0 ||
        SCOTCH_stratInit(&chosen) != 0)
        return false;

    const bool done =
        SCOTCH_graphBuild(&graph, 0, problem->vertex_count, problem->first, NULL, NULL, NULL,
                          problem->arc_count, problem->ends, problem->weights) == 0 &&
        SCOTCH_archCmpltw(&target, problem->part_count, problem->sizes) == 0 &&
        (strategy == STRATEGY_DEFAULT ||
         SCOTCH_stratGraphMapBuild(&chosen, SCOTCH_STRATRECURSIVE | SCOTCH_STRATBALANCE,
                                   problem->part_count, 0.001) == 0) &&
        map_graph(&graph, &target, &chosen, seed, problem->part);
    SCOTCH_stratExit(&chosen);
    SCOTCH_archExit(&target);
    SCOTCH_graphExit(&graph);
    return done;
}

anax_status partitioner_run(const struct graph *graph, const struct parts *parts,
                            enum strategy strategy, int seed, int *part)
{
    const size_t vertices = (size_t)graph->count;
    const size_t arcs = (size_t)graph_arc_count(graph);
    SCOTCH_Num *numbers =
        calloc(2 * vertices + 1 + 2 * arcs + (size_t)parts->count, sizeof *numbers);

    if (!numbers)
        return OUT_OF_MEMORY("Scotch's graph");

    struct problem problem = {graph->count, graph_arc_count(graph), parts->count, .first = numbers};
    problem.part = problem.first + vertices + 1;
    problem.ends = problem.part + vertices;
    problem.weights = problem.ends + arcs;
    problem.sizes = problem.weights + arcs;
    state_problem(graph, parts, &problem);

    pthread_mutex_lock(&scotch_lock);
    state = PARTITIONING;
    const bool done = solve(&problem, strategy, seed);
    const bool is_explained = state == EXPLAINED;
    state = IDLE;
    pthread_mutex_unlock(&scotch_lock);

    for (int v = 0; v < graph->count; v++)
        part[v] = (int)problem.part[v];
    free(numbers);
    return done ? ANAX_OK
                : FAIL(ANAX_ERR_SYSTEM, "Scotch could not partition the ranks: %s",
                       is_explained ? anax_last_error() : "it gave no reason");
}

#else

anax_status partitioner_check(void)
{
    return FAIL(ANAX_ERR_UNSUPPORTED, "placing ranks needs Scotch, which this build lacks");
}

anax_status partitioner_run(const struct graph *graph, const struct parts *parts,
                            enum strategy strategy, int seed, int *part)
{
    (void)graph, (void)parts, (void)strategy, (void)seed, (void)part;
    return partitioner_check();
}

#endif
