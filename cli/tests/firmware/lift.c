/* Labels, from a level with an offset, a running total and a word. The model is the one in an exported image. */
#include "lift.h"

#include "main.h"

static lift_reading readings[MOST_ROWS];
static size_t rows;
static lift_sample samples[MOST_ROWS];
static uint8_t path[MOST_ROWS];
static lift_model model;

static void load(void) {
    static uint8_t exported[LIFT_IMAGE_BYTES + 1], saved[LIFT_IMAGE_BYTES];
    CHECK(read_bytes("lift.bin", exported, sizeof exported) == LIFT_IMAGE_BYTES);
    model = lift_factory;
    OK(lift_model_load(&model, exported, sizeof exported));
    OK(lift_model_save(&lift_factory, saved, sizeof saved));
    CHECK(memcmp(exported, saved, sizeof saved) == 0);
}

static void record(int has_labels) {
    lift_input input;
    OK(lift_input_init(&input));
    for (size_t t = 0; t < rows; t++) {
        OK(lift_input_sample(&input, &model, readings[t], has_labels ? path[t] : LIFT_NONE, &samples[t]));
    }
    lift_sample unused;
    CHECK(lift_input_sample(&input, &model, readings[0], LIFT_LABELS, &unused) == LIFT_ERROR_LABEL);
    CHECK(lift_input_sample(&input, &model, (lift_reading){0, 0, 0.5}, LIFT_NONE, &unused) == LIFT_ERROR_READING);
}

static void decide(void) {
    static const char *const names[] = LIFT_NAMES_OF_LABEL;
    static lift_decoder decoder;
    record(0);
    CHECK(lift_decode(&model, &decoder, samples, MOST_ROWS, path) == LIFT_ERROR_SIZE);
    OK(lift_decode(&model, &decoder, samples, rows, path));

    FILE *out = open_file("lift.out", "w");
    lift_filter filter;
    OK(lift_filter_init(&filter));
    for (size_t t = 0; t < rows; t++) {
        lift_estimate estimate;
        float nats;
        OK(lift_filter_update_with_surprise(&filter, &model, readings[t], &estimate, &nats));
        fprintf(out, "%s\t%s\t%f\n", names[path[t]], names[estimate.label], nats);
    }
    OK(fclose(out));
}

static void learn(void) {
    static lift_trainer trainer;
    static lift_adapter adapter;
    static uint8_t page[LIFT_ADAPTER_IMAGE_BYTES];
    lift_report report;
    record(1);
    OK(lift_train(&model, &trainer, &(lift_sequence){samples, rows}, 1, 1, 0.0f, 10.0f, &report));
    CHECK(report.iterations == 1 && memcmp(&model, &lift_factory, LIFT_MODEL_BYTES) != 0);

    OK(lift_adapter_init(&adapter));
    for (size_t t = 0; t < rows; t++) {
        OK(lift_adapter_push(&adapter, &model, 500, readings[t], LIFT_NONE));
    }
    OK(lift_adapter_save(&adapter, &model, page, sizeof page));
    write_bytes("lift.saved", page, sizeof page);
}

void run_lift(void) {
    rows = read_rows("lift.rows", readings[0], LIFT_COLUMNS);
    load();
    decide();
    learn();
}
