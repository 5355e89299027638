/* Trains the Healthy/Fever model, filters with it, and checks the results against hmmlearn's. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "microhmm.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == MICROHMM_OK)
#define NEAR(value, expected) CHECK(fabsf((value) - (expected)) < 1e-4f)

enum { HEALTHY, FEVER };
enum { NORMAL, COLD, DIZZY };

static const microhmm_parameters START = {
    .initial = {0.6f, 0.4f},
    .transition = {{0.7f, 0.3f}, {0.4f, 0.6f}},
    .emission = {{0.5f, 0.4f, 0.1f}, {0.1f, 0.3f, 0.6f}},
};
static const uint8_t DAYS[][3] = {
    {NORMAL, COLD, DIZZY}, {NORMAL, COLD, COLD}, {COLD, COLD, DIZZY}, {NORMAL, NORMAL, NORMAL}};
static const microhmm_sequence PATIENTS[] = {{DAYS[0], 3}, {DAYS[1], 3}, {DAYS[2], 3}, {DAYS[3], 3}};

static microhmm_model model;
static microhmm_trainer trainer;
static microhmm_filter filter;

static void check(int holds, const char *condition, int line) {
    if (!holds) {
        printf("line %d: failed: %s\n", line, condition);
        exit(EXIT_FAILURE);
    }
}

static void train(void) {
    microhmm_report report;
    microhmm_parameters learnt;
    OK(microhmm_model_init(&model, &START));
    OK(microhmm_train(&model, &trainer, PATIENTS, COUNT(PATIENTS), 10, 0.0f, &report));
    OK(microhmm_model_parameters(&model, &learnt));
    printf("after %lu iterations, P(healthy -> fever) = %.4f\n", (unsigned long)report.iterations,
           learnt.transition[HEALTHY][FEVER]);

    CHECK(report.status == MICROHMM_OUT_OF_ITERATIONS && report.iterations == 10);
    NEAR(learnt.initial[HEALTHY], 0.955788f);
    NEAR(learnt.transition[HEALTHY][FEVER], 0.5355146f);
    NEAR(learnt.emission[HEALTHY][NORMAL], 0.8008841f);
    NEAR(learnt.emission[FEVER][DIZZY], 0.3474076f);
}

static void keep(void) {
    static uint8_t page[MICROHMM_IMAGE_BYTES];
    CHECK(microhmm_model_load(&model, page, sizeof page) == MICROHMM_ERROR_ERASED);
    CHECK(microhmm_model_save(&model, page, sizeof page - 1) == MICROHMM_ERROR_SIZE);
    OK(microhmm_model_save(&model, page, sizeof page));
    memset(&model, 0, sizeof model); /* as after a reset */
    OK(microhmm_model_load(&model, page, sizeof page));
    page[20] ^= 1;
    CHECK(microhmm_model_load(&model, page, sizeof page) == MICROHMM_ERROR_DAMAGED);
}

static void track(void) {
    float total = 0.0f, nats, belief[MICROHMM_STATES];
    for (size_t patient = 0; patient < COUNT(PATIENTS); patient++) {
        OK(microhmm_filter_init(&filter));
        printf("patient %u: P(fever) =", (unsigned)patient);
        for (size_t day = 0; day < PATIENTS[patient].length; day++) {
            OK(microhmm_filter_update(&filter, &model, PATIENTS[patient].symbols[day]));
            OK(microhmm_filter_belief(&filter, belief));
            printf(" %.3f", belief[FEVER]);
        }
        printf("\n");
        OK(microhmm_filter_log_likelihood(&filter, &nats));
        total += nats;
    }
    printf("log-likelihood %.4f\n", total);
    NEAR(total, -9.482465f);

    /* The last patient is healthy, so a day without a reading gives the transition probability. */
    OK(microhmm_filter_update(&filter, &model, MICROHMM_MISSING));
    OK(microhmm_filter_belief(&filter, belief));
    NEAR(belief[FEVER], 0.5355146f);
}

static void refuse_mistakes(void) {
    static microhmm_filter never_set_up;
    const microhmm_model before = model;
    const microhmm_sequence no_symbols = {NULL, 3}, bad_symbol = {(const uint8_t[]){MICROHMM_SYMBOLS}, 1};
    microhmm_filter *misaligned = (microhmm_filter *)((uintptr_t)&filter + 1);
    microhmm_parameters wrong = START;
    microhmm_report report;

    CHECK(microhmm_filter_update(NULL, &model, COLD) == MICROHMM_ERROR_NULL);
    CHECK(microhmm_filter_update(misaligned, &model, COLD) == MICROHMM_ERROR_MISALIGNED);
    CHECK(microhmm_filter_update(&never_set_up, &model, COLD) == MICROHMM_ERROR_UNINITIALISED);
    CHECK(microhmm_filter_update(&filter, &model, MICROHMM_SYMBOLS) == MICROHMM_ERROR_SYMBOL);
    CHECK(microhmm_train(&model, &trainer, PATIENTS, 1, 1, 0.0f, NULL) == MICROHMM_ERROR_NULL);
    CHECK(microhmm_train(&model, &trainer, &no_symbols, 1, 1, 0.0f, &report) == MICROHMM_ERROR_NULL);
    CHECK(microhmm_train(&model, &trainer, &bad_symbol, 1, 1, 0.0f, &report) == MICROHMM_ERROR_SYMBOL);
    CHECK(microhmm_train(&model, &trainer, NULL, 0, 1, 0.0f, &report) == MICROHMM_ERROR_NO_DATA);
    CHECK(microhmm_train(&model, &trainer, PATIENTS, SIZE_MAX, 1, 0.0f, &report) == MICROHMM_ERROR_SIZE);
    CHECK(microhmm_train(&model, &trainer, PATIENTS, 1, 1, NAN, &report) == MICROHMM_ERROR_SETTING);
    wrong.initial[HEALTHY] = 60.0f;
    CHECK(microhmm_model_init(&model, &wrong) == MICROHMM_ERROR_ROW_SUM);
    wrong.initial[HEALTHY] = -0.6f;
    CHECK(microhmm_model_init(&model, &wrong) == MICROHMM_ERROR_ENTRY);
    CHECK(memcmp(&model, &before, sizeof model) == 0);
}

int main(void) {
    train();
    keep();
    track();
    refuse_mistakes();
    printf("all checks passed\n");
    return EXIT_SUCCESS;
}
