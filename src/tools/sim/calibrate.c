/* Fitting parameters to measured times.
 *
 * Each case is recorded once. A prediction is a sum of latencies and of bytes over rates, so the
 * share of its time that a parameter causes is also the slope of log(time) by log(parameter). That
 * gives Levenberg-Marquardt its Jacobian for nothing. The loss is nearly the sum of the absolute
 * relative errors, so a few odd rows do not pull the rest. */
#include "base/sized.h"
#include "tools/recording/collective_case.h"
#include "tools/sim/cases.h"
#include "tools/sim/wires.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SMALL_ERROR 0.05 /* below it, the loss is quadratic */
#define LEAST_SHARE 0.05 /* of some row's time, for a parameter to count as measured */
#define LEAST_GAIN 0.002 /* of the loss, for another step to be worth taking */
#define LONGEST_STEP 0.7 /* in the logarithm of a parameter */

enum { MOST_STEPS = 25, MOST_EAGER_BYTES = 64 * 1024 };

struct outcome {
    double error; /* log(predicted / measured) */
    double shares[PARAMETERS];
    double message_bytes; /* the mean */
};

struct trial {
    anax_sim_setup setup;
    anax_recording *recording;
    struct outcome best, latest;
};

struct fit {
    anax_machine *machine;
    const anax_sim_setup *setup;
    anax_measurement *rows;
    struct trial *trials;
    size_t count;
    uint64_t free;             /* parameters */
    double values[PARAMETERS]; /* the best so far */
    double loss;
    uint64_t plays;
};

enum rows { FITTED_ROWS, ROWS_OF_SHORT_MESSAGES, ALL_ROWS };

static bool is_free(const struct fit *fit, int parameter)
{
    return fit->free >> parameter & 1;
}

static anax_status apply(const struct fit *fit, const double values[PARAMETERS])
{
    for (int i = 0; i < PARAMETERS; i++)
        if (is_free(fit, i))
            TRY(anax_machine_set_parameter(fit->machine, (anax_parameter)i, values[i],
                                           ANAX_BASIS_MEASURED));
    return ANAX_OK;
}

static anax_status play_row(struct fit *fit, size_t row)
{
    struct trial *trial = &fit->trials[row];
    anax_prediction *prediction;
    TRY(anax_simulate_recording(&trial->setup, trial->recording, &prediction));
    const double time = MAX(prediction->time, 1e-12);
    fit->rows[row].predicted = prediction->time;
    trial->latest.error = log(time / fit->rows[row].time);
    trial->latest.message_bytes =
        (double)prediction->network_bytes / (double)MAX(prediction->messages, 1);
    for (int i = 0; i < PARAMETERS; i++)
        trial->latest.shares[i] = prediction->time_by_parameter[i] / time;
    anax_prediction_destroy(prediction);
    if (fit->setup->progress)
        fit->setup->progress("fitting", ++fit->plays, 0, fit->setup->context);
    return ANAX_OK;
}

static double loss_of(const struct outcome *outcome)
{
    return hypot(outcome->error, SMALL_ERROR);
}

/* Keeps the values if they are better. Rows that are not played count as unchanged. */
static anax_status try_values(struct fit *fit, const double values[PARAMETERS], enum rows which)
{
    double loss = 0;
    TRY(apply(fit, values));
    for (size_t row = 0; row < fit->count; row++) {
        struct trial *trial = &fit->trials[row];
        const bool is_fitted = !fit->rows[row].is_held_out;
        trial->latest = trial->best;
        if (which == ALL_ROWS || (is_fitted && (which == FITTED_ROWS ||
                                                trial->best.message_bytes <= 2 * MOST_EAGER_BYTES)))
            TRY(play_row(fit, row));
        loss += is_fitted ? loss_of(&trial->latest) : 0;
    }
    if (loss >= fit->loss)
        return ANAX_OK;
    fit->loss = loss;
    memmove(fit->values, values, sizeof fit->values);
    for (size_t row = 0; row < fit->count; row++)
        fit->trials[row].best = fit->trials[row].latest;
    return ANAX_OK;
}

/* The last column is the right side, and becomes the solution. The rest is positive definite. */
static void eliminate(double system[PARAMETERS][PARAMETERS + 1])
{
    for (int pivot = 0; pivot < PARAMETERS; pivot++) {
        for (int column = PARAMETERS; column >= pivot; column--)
            system[pivot][column] /= system[pivot][pivot];
        for (int row = 0; row < PARAMETERS; row++)
            for (int column = PARAMETERS; row != pivot && column >= pivot; column--)
                system[row][column] -= system[row][pivot] * system[pivot][column];
    }
}

static void propose(const struct fit *fit, double damping, double values[PARAMETERS])
{
    double system[PARAMETERS][PARAMETERS + 1] = {0};
    for (size_t row = 0; row < fit->count; row++) {
        const struct outcome *outcome = &fit->trials[row].best;
        for (int i = 0; i < PARAMETERS && !fit->rows[row].is_held_out; i++) {
            const double weight = is_free(fit, i) ? outcome->shares[i] / loss_of(outcome) : 0;
            for (int j = 0; j < PARAMETERS; j++)
                system[i][j] += is_free(fit, j) ? weight * outcome->shares[j] : 0;
            system[i][PARAMETERS] -= weight * outcome->error;
        }
    }
    for (int i = 0; i < PARAMETERS; i++)
        system[i][i] += damping;
    eliminate(system);
    for (int i = 0; i < PARAMETERS; i++) {
        const bool is_rate = strcmp(anax_parameter_unit((anax_parameter)i), "B/s") == 0;
        const double step = MAX(MIN(system[i][PARAMETERS], LONGEST_STEP), -LONGEST_STEP);
        values[i] = fit->values[i] * exp(is_rate ? -step : step);
    }
}

static anax_status descend(struct fit *fit)
{
    double damping = 0.5;
    for (int step = 0, failures = 0; step < MOST_STEPS && failures < 3; step++) {
        double values[PARAMETERS];
        const double before = fit->loss;
        propose(fit, damping, values);
        TRY(try_values(fit, values, FITTED_ROWS));
        failures = fit->loss < before ? 0 : failures + 1;
        damping *= failures ? 10 : 0.5;
        if (!failures && before - fit->loss < LEAST_GAIN * before)
            break;
    }
    return ANAX_OK;
}

/* A threshold has no slope, so 64, 96, 128, 192 and so on are tried. */
static anax_status search_eager_bytes(struct fit *fit, bool *matters)
{
    for (int bytes = 64; bytes <= MOST_EAGER_BYTES; bytes += bytes / (bytes % 3 ? 2 : 3)) {
        double values[PARAMETERS];
        memcpy(values, fit->values, sizeof values);
        values[ANAX_EAGER_BYTES] = bytes;
        TRY(try_values(fit, values, ROWS_OF_SHORT_MESSAGES));
        for (size_t row = 0; row < fit->count; row++)
            *matters |= fabs(fit->trials[row].latest.error - fit->trials[row].best.error) > 0.01;
    }
    return ANAX_OK;
}

static uint64_t telling_parameters(const struct fit *fit)
{
    uint64_t telling = 0;
    for (size_t row = 0; row < fit->count; row++)
        for (int i = 0; i < PARAMETERS && !fit->rows[row].is_held_out; i++)
            telling |= (uint64_t)(fit->trials[row].best.shares[i] >= LEAST_SHARE) << i;
    return telling;
}

static anax_status search(struct fit *fit)
{
    double start[PARAMETERS];
    anax_basis bases[PARAMETERS];
    bool eager_matters = false;
    for (int i = 0; i < PARAMETERS; i++)
        start[i] = anax_machine_parameter(fit->machine, (anax_parameter)i, &bases[i]);
    TRY(try_values(fit, start, FITTED_ROWS));
    if (is_free(fit, ANAX_EAGER_BYTES))
        TRY(search_eager_bytes(fit, &eager_matters));
    TRY(descend(fit));
    if (is_free(fit, ANAX_EAGER_BYTES)) {
        const double before = fit->loss;
        TRY(search_eager_bytes(fit, &eager_matters));
        if (fit->loss < before)
            TRY(descend(fit));
    }
    /* One that was moved out of the way is bounded by the times, though it causes none of them. */
    uint64_t telling = telling_parameters(fit) | (uint64_t)eager_matters << ANAX_EAGER_BYTES;
    for (int i = 0; i < PARAMETERS; i++) {
        telling |= (uint64_t)(fabs(fit->values[i] - start[i]) > 0.1 * start[i]) << i;
        if (is_free(fit, i) && !(telling >> i & 1))
            TRY(anax_machine_set_parameter(fit->machine, (anax_parameter)i, start[i], bases[i]));
    }
    fit->free &= telling;
    return ANAX_OK;
}

static anax_status record_row(struct fit *fit, size_t index)
{
    const anax_measurement *row = &fit->rows[index];
    struct trial *trial = &fit->trials[index];
    trial->setup = *fit->setup;
    trial->setup.size = sizeof trial->setup;
    trial->setup.machine = fit->machine;
    trial->setup.node_of_rank = row->node_of_rank;
    trial->setup.ranks = row->ranks;
    trial->setup.timeline = NULL;
    trial->setup.progress = NULL;
    TRY(check_setup(&trial->setup));
    if (!(row->time > 0 && isfinite(row->time)))
        return REFUSE("its time is %g", row->time);
    if (!memchr(row->algorithm, '\0', sizeof row->algorithm))
        return REFUSE("the name of its algorithm has no end");
    if (row->is_pingpong)
        return record_pingpong(&trial->setup, row->bytes, &trial->recording);
    const anax_collective_case call = {
        .size = sizeof call,
        .algorithm = *row->algorithm ? row->algorithm : NULL,
        .count = anax_sim_count(row->collective, row->type, row->bytes, row->ranks),
        .collective = row->collective,
        .type = row->type,
        .flags = ANAX_CASE_EQUAL,
    };
    TRY(collective_case_check(&call, row->ranks));
    TRY(check_case_fits(&trial->setup, &call));
    return record_on_machine(&trial->setup, &call, NULL, NULL, &trial->recording);
}

static anax_status calibrate(struct fit *fit)
{
    size_t fitted = 0;
    for (size_t row = 0; row < fit->count; row++) {
        char which[48];
        snprintf(which, sizeof which, "measurement %zu", row + 1);
        TRY(error_in(which, record_row(fit, row)));
        fitted += !fit->rows[row].is_held_out;
    }
    if (fit->free && !fitted)
        return REFUSE("every measurement is held out, so none is left to fit to");
    if (fit->free)
        TRY(search(fit));
    return try_values(fit, fit->values, ALL_ROWS);
}

anax_status anax_calibrate(anax_machine *machine, const anax_sim_setup *setup,
                           anax_measurement *rows, size_t count, uint64_t *parameters)
{
    CHECK_SIZED(anax_sim_setup, setup);
    REQUIRE(machine);
    REQUIRE(rows);
    REQUIRE(parameters);
    if (count < 1 || count > ANAX_MAX_MEASUREMENTS)
        return REFUSE("a fit takes 1 to %d measurements, not %zu", ANAX_MAX_MEASUREMENTS, count);
    if (*parameters >> PARAMETERS)
        return REFUSE("there is no parameter %d", floor_log2(*parameters));

    struct fit fit = {
        machine,     setup,           rows, calloc(count, sizeof(struct trial)), count,
        *parameters, .loss = INFINITY};
    if (!fit.trials)
        return OUT_OF_MEMORY("the measurements");
    const anax_status status = calibrate(&fit);
    for (size_t row = 0; row < count; row++)
        anax_recording_destroy(fit.trials[row].recording);
    free(fit.trials);
    if (status == ANAX_OK)
        *parameters = fit.free;
    return status;
}
