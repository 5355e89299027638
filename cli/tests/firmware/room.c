/* States without labels, over the bins of one column. */
#include "room.h"

#include "main.h"

static double lux[MOST_ROWS];
static size_t rows;
static room_sample samples[MOST_ROWS];
static room_model model;

static void decide(void) {
    static uint8_t path[MOST_ROWS];
    static room_decoder decoder;
    room_input input;
    OK(room_input_init(&input));
    for (size_t t = 0; t < rows; t++) {
        OK(room_input_sample(&input, (room_reading){lux[t]}, &samples[t]));
    }
    OK(room_decode(&room_factory, &decoder, samples, rows, path));

    FILE *out = open_file("room.out", "w");
    room_filter filter;
    OK(room_filter_init(&filter));
    for (size_t t = 0; t < rows; t++) {
        room_estimate estimate;
        float nats;
        OK(room_filter_surprise(&filter, &room_factory, (room_reading){lux[t]}, &nats));
        OK(room_filter_update(&filter, &room_factory, (room_reading){lux[t]}, &estimate));
        fprintf(out, "%d\t%d\t%f\n", path[t], (int)estimate.label, nats);
    }
    OK(fclose(out));
}

static float log_likelihood(const room_model *of) {
    room_filter filter;
    room_estimate estimate;
    float nats;
    OK(room_filter_init(&filter));
    for (size_t t = 0; t < rows; t++) {
        OK(room_filter_update(&filter, of, (room_reading){lux[t]}, &estimate));
    }
    OK(room_filter_log_likelihood(&filter, &nats));
    return nats;
}

/* The lamp in this log is dimmer than in the one that the model learnt from. */
static void adapt(void) {
    static room_adapter adapter;
    static uint8_t page[ROOM_ADAPTER_IMAGE_BYTES];
    const float before = log_likelihood(&room_factory);
    model = room_factory;
    CHECK(fabsf(log_likelihood(&model) - before) < 1e-3f);
    OK(room_adapter_init(&adapter));
    for (size_t t = 0; t < rows; t++) {
        OK(room_adapter_push(&adapter, &model, 500, (room_reading){lux[t]}));
    }
    OK(room_adapter_interrupt(&adapter, &model, 500));
    const float after = log_likelihood(&model);
    CHECK(after > before + 100);

    CHECK(room_adapter_load(&adapter, &model, page, sizeof page) == ROOM_ERROR_ERASED);
    CHECK(room_adapter_save(&adapter, &model, page, sizeof page - 1) == ROOM_ERROR_SIZE);
    OK(room_adapter_save(&adapter, &model, page, sizeof page));
    write_bytes("room.saved", page, sizeof page);
    OK(room_adapter_revert(&adapter, &model));
    CHECK(fabsf(log_likelihood(&model) - before) < 1e-3f);
    OK(room_adapter_load(&adapter, &model, page, sizeof page));
    CHECK(log_likelihood(&model) == after);
    CHECK(room_model_load(&model, page, sizeof page) == ROOM_ERROR_INCOMPATIBLE);
    page[20] ^= 1;
    CHECK(room_adapter_load(&adapter, &model, page, sizeof page) == ROOM_ERROR_DAMAGED);
}

static int32_t train_on(const room_sequence *sequences, size_t count, float tolerance, room_report *report) {
    static room_trainer trainer;
    return room_train(&model, &trainer, sequences, count, 3, tolerance, &room_factory, 1.0f, report);
}

static void train(void) {
    room_report report;
    model = room_factory;
    OK(train_on(&(room_sequence){samples, rows}, 1, 0.0f, &report));
    CHECK(report.status == ROOM_OUT_OF_ITERATIONS && report.iterations == 3);
    CHECK(report.log_likelihood > log_likelihood(&room_factory) + 100);
    CHECK(log_likelihood(&model) > report.log_likelihood - 1);
}

static void refuse_mistakes(void) {
    static room_filter filter, never_set_up;
    static const room_model no_model;
    const room_model before = model;
    const room_sequence good = {samples, 3}, no_samples = {NULL, 3};
    const room_reading reading = {1};
    room_filter *misaligned = (room_filter *)((uintptr_t)&filter + 1);
    room_estimate estimate;
    room_report report;

    OK(room_filter_init(&filter));
    CHECK(room_filter_update(NULL, &model, reading, &estimate) == ROOM_ERROR_NULL);
    CHECK(room_filter_update(&filter, &room_factory, reading, NULL) == ROOM_ERROR_NULL);
    CHECK(room_filter_update(misaligned, &model, reading, &estimate) == ROOM_ERROR_MISALIGNED);
    CHECK(room_filter_update(&never_set_up, &model, reading, &estimate) == ROOM_ERROR_UNINITIALISED);
    CHECK(room_filter_update(&filter, &no_model, reading, &estimate) == ROOM_ERROR_UNINITIALISED);
    CHECK(room_filter_update(&filter, &model, (room_reading){INFINITY}, &estimate) == ROOM_ERROR_READING);
    CHECK(train_on(&good, 1, 0.0f, NULL) == ROOM_ERROR_NULL);
    CHECK(train_on(&no_samples, 1, 0.0f, &report) == ROOM_ERROR_NULL);
    CHECK(train_on(NULL, 0, 0.0f, &report) == ROOM_ERROR_NO_DATA);
    CHECK(train_on(&good, SIZE_MAX, 0.0f, &report) == ROOM_ERROR_SIZE);
    CHECK(train_on(&good, 1, NAN, &report) == ROOM_ERROR_SETTING);
    CHECK(memcmp(&model, &before, sizeof model) == 0);
}

void run_room(void) {
    rows = read_rows("room.rows", lux, ROOM_COLUMNS);
    decide();
    adapt();
    train();
    refuse_mistakes();
}
