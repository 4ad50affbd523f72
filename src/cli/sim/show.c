/* One prediction, as text or JSON, with its picture and its timeline. */
#include "common/atomic_file.h"
#include "common/document.h"
#include "common/report.h"
#include "sim/request.h"

#include <anax/tools/draw.h>
#include <stdlib.h>

#define LEAST_SHARE 0.005 /* of the time, for a cause to be worth naming */

static struct quantity scaled(double value, double step, const char *const *units)
{
    struct quantity quantity;
    for (; value >= step && units[1]; units++)
        value /= step;
    snprintf(quantity.text, sizeof quantity.text, "%.4g %s", value, *units);
    return quantity;
}

struct quantity bytes_text(double bytes)
{
    return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL});
}

struct quantity time_text(double seconds)
{
    return scaled(seconds * 1e6, 1000, (const char *const[]){"us", "ms", "s", NULL});
}

bool assumes_cabling(const anax_machine *machine, const anax_prediction *prediction)
{
    return prediction->global_bytes && (anax_machine_describe(machine)->assumed &
                                        (ANAX_ASSUMED_CABLE_COUNT | ANAX_ASSUMED_CABLING));
}

static double share_of(const anax_prediction *prediction, int parameter)
{
    return prediction->time > 0 ? prediction->time_by_parameter[parameter] / prediction->time : 0;
}

bool assumes_parameter(const anax_machine *machine, const anax_prediction *prediction,
                       int parameter)
{
    anax_basis basis;
    anax_machine_parameter(machine, (anax_parameter)parameter, &basis);
    return basis == ANAX_BASIS_ASSUMED && share_of(prediction, parameter) > 0;
}

static const char *meaning_of(anax_parameter parameter)
{
    switch (parameter) {
    case ANAX_RANK1_RATE:
    case ANAX_RANK2_RATE:
        return "links within groups";
    case ANAX_RANK3_RATE:
        return "global links";
    case ANAX_INJECTION_RATE:
        return "the rate of a NIC";
    case ANAX_PROCESS_RATE:
        return "the rate at which one process sends or receives";
    case ANAX_MESSAGE_COST:
        return "the cost of each message";
    case ANAX_COPY_RATE:
        return "copying";
    case ANAX_REDUCE_RATE:
        return "reducing";
    case ANAX_HOST_RATE:
        return "the memory of a node";
    case ANAX_HOST_LATENCY:
        return "latency within a node";
    default:
        return "the latency of the network";
    }
}

static void print_assumptions(const anax_machine *machine, const anax_prediction *prediction)
{
    if (prediction->assumed_time > 0) {
        const double percent = 100 * prediction->assumed_time / prediction->time;
        printf("assumed       %s%.1f%% of the time rests on assumed figures:",
               percent < 0.1 ? "under " : "", percent < 0.1 ? 0.1 : percent);
        for (int i = 0; i < prediction->parameter_count; i++)
            if (assumes_parameter(machine, prediction, i))
                printf(" %s", parameter_name(i));
        putchar('\n');
    }
    if (assumes_cabling(machine, prediction))
        printf("assumed       the cabling between groups\n");
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_text(const struct request *request, const anax_prediction *prediction,
                       const anax_prediction *before)
{
    const anax_machine *machine = request->model.machine;

    printf("%s", request->name);
    if (request->size_count)
        printf(" of %s", bytes_text((double)request->sizes[0]).text);
    if (request->subject == SUBJECT_COLLECTIVE)
        printf(" by %s", prediction->algorithm);
    printf(" on %s: %d rank%s, %d node%s, %d group%s, %s routing\n\n",
           anax_machine_describe(machine)->name, prediction->ranks, plural(prediction->ranks),
           prediction->nodes, plural(prediction->nodes), prediction->groups,
           plural(prediction->groups), anax_routing_name(request->model.setup.routing));
    printf("time          %s", time_text(prediction->time).text);
    if (before)
        printf(" (%s in launch order)", time_text(before->time).text);
    printf("\nglobal bytes  %s", bytes_text((double)prediction->global_bytes).text);
    if (before)
        printf(" (%s in launch order)", bytes_text((double)before->global_bytes).text);
    printf("\nnetwork       %s in %llu message%s\n",
           bytes_text((double)prediction->network_bytes).text,
           (unsigned long long)prediction->messages, plural((int64_t)prediction->messages));
    if (prediction->time == 0)
        return;
    printf("bottleneck    %s\n", meaning_of(prediction->bottleneck));
    if (*prediction->busiest)
        printf("busiest       %s, at %.0f%% of capacity\n", prediction->busiest,
               100 * prediction->busiest_load);
    printf("time goes to");
    for (int i = 0; i < prediction->parameter_count; i++)
        if (share_of(prediction, i) >= LEAST_SHARE)
            printf("  %s %.0f%%", parameter_name(i), 100 * share_of(prediction, i));
    putchar('\n');
    print_assumptions(machine, prediction);
}

#ifdef ANAX_HAVE_JANSSON

static void print_json(const struct request *request, const anax_prediction *prediction,
                       const anax_prediction *before)
{
    const anax_machine *machine = request->model.machine;
    const bool is_call =
        request->subject == SUBJECT_COLLECTIVE || request->subject == SUBJECT_PINGPONG;
    json_t *causes = json_object(), *assumed = json_array();

    for (int i = 0; i < prediction->parameter_count; i++) {
        if (share_of(prediction, i) > 0)
            document_set(causes, parameter_name(i),
                         json_real(prediction->time_by_parameter[i] * 1e6));
        if (assumes_parameter(machine, prediction, i))
            document_append(assumed, json_string(parameter_name(i)));
    }
    if (assumes_cabling(machine, prediction))
        document_append(assumed, json_string("cabling"));
    json_t *object =
        json_pack("{s:s?, s:s?, s:o?, s:s, s:s, s:i, s:i, s:i, s:f, s:I, s:I, s:I, s:I}",
                  "collective", is_call ? request->name : NULL, "algorithm",
                  *prediction->algorithm ? prediction->algorithm : NULL, "bytes",
                  request->size_count ? json_integer((json_int_t)request->sizes[0]) : NULL,
                  "machine", anax_machine_describe(machine)->name, "routing",
                  anax_routing_name(request->model.setup.routing), "ranks", prediction->ranks,
                  "nodes", prediction->nodes, "groups", prediction->groups, "time_us",
                  prediction->time * 1e6, "global_bytes", (json_int_t)prediction->global_bytes,
                  "network_bytes", (json_int_t)prediction->network_bytes, "messages",
                  (json_int_t)prediction->messages, "tasks", (json_int_t)prediction->tasks);
    document_set(object, "bottleneck", json_string(parameter_name((int)prediction->bottleneck)));
    document_set(object, "busiest",
                 *prediction->busiest ? json_pack("{s:s, s:f}", "part", prediction->busiest, "load",
                                                  prediction->busiest_load)
                                      : json_null());
    document_set(object, "time_us_by_parameter", causes);
    document_set(object, "assumed", assumed);
    document_set(object, "assumed_time_us", json_real(prediction->assumed_time * 1e6));
    document_set(object, "batched", json_boolean(prediction->is_batched));
    if (before)
        document_set(object, "launch_order",
                     json_pack("{s:f, s:I}", "time_us", before->time * 1e6, "global_bytes",
                               (json_int_t)before->global_bytes));
    document_print(object, stdout);
}

#else
#define print_json print_text /* --json has been refused */
#endif

static void draw_load(const struct request *request, const anax_prediction *prediction)
{
    const anax_machine *machine = request->model.machine;
    const int links = anax_machine_describe(machine)->links;
    double *rates = allocate((size_t)links + 1, sizeof *rates);
    struct atomic_file file;

    for (int i = 0; i < links && prediction->time > 0; i++)
        rates[i] = prediction->link_bytes[i] / prediction->time;
    const anax_picture picture = {
        .size = sizeof picture,
        .format = anax_picture_format_of(request->picture),
        .nodes = request_setup(request).node_of_rank,
        .node_count = prediction->ranks,
        .load = rates,
        .unit = "B/s",
    };
    atomic_file_open(&file, request->picture);
    require(anax_draw(machine, &picture, file.stream));
    atomic_file_commit(&file);
    free(rates);
}

/* The timeline goes to memory first, so that a simulation that fails leaves no file behind. */
static anax_prediction *predict_with_files(const struct request *request)
{
    anax_sim_setup setup = request_setup(request);
    anax_prediction *prediction;
    char *timeline = NULL;
    size_t bytes = 0;

    setup.flags |= request->picture ? ANAX_SIM_LINK_BYTES : 0;
    if (request->timeline && !(setup.timeline = open_memstream(&timeline, &bytes)))
        fail("there is no memory left for the timeline");
    require(
        request_predict(request, &setup, request->algorithms[0], request->sizes[0], &prediction));
    if (setup.timeline) {
        struct atomic_file file;
        if (fclose(setup.timeline) != 0)
            fail("there is no memory left for the timeline");
        atomic_file_open(&file, request->timeline);
        fwrite(timeline, 1, bytes, file.stream);
        atomic_file_commit(&file);
        free(timeline);
    }
    if (prediction->tasks_left_out)
        report("the timeline ends early, without the last %llu tasks",
               (unsigned long long)prediction->tasks_left_out);
    if (request->picture)
        draw_load(request, prediction);
    return prediction;
}

void show_one(const struct request *request)
{
    anax_prediction *prediction = predict_with_files(request), *before = NULL;

    if (request->placed) {
        anax_sim_setup setup = request_setup(request);
        setup.node_of_rank = request->launched;
        require(
            request_predict(request, &setup, request->algorithms[0], request->sizes[0], &before));
    }
    if (request->model.json)
        print_json(request, prediction, before);
    else
        print_text(request, prediction, before);
    anax_prediction_destroy(prediction);
    anax_prediction_destroy(before);
}
