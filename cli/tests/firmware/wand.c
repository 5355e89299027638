/* Classes of gesture on two axes: told apart where their ends are known, and spotted where they are not. */
#include "wand.h"

#include "main.h"

/* Each row of the log has the number of its gesture first. */
static double values[MOST_ROWS][1 + WAND_COLUMNS];
static wand_reading readings[MOST_ROWS];
static size_t rows;
static const char *const NAMES[] = WAND_NAMES_OF_LABEL;

static void classify(void) {
    static wand_classifier classifier;
    FILE *out = open_file("wand.out", "w");
    OK(wand_classifier_init(&classifier));
    for (size_t t = 0; t < rows; t++) {
        OK(wand_classifier_update(&classifier, &wand_factory, readings[t]));
        if (t + 1 == rows || values[t + 1][0] != values[t][0]) {
            wand_verdict verdict;
            OK(wand_classifier_finish(&classifier, &wand_factory, &verdict));
            CHECK(verdict.label != WAND_NONE);
            fprintf(out, "%s\t%f\n", NAMES[verdict.label], verdict.posteriors[verdict.label]);
        }
    }
    OK(fclose(out));
}

static void report(const wand_gesture *gesture, void *out) {
    fprintf(out, "%d\t%d\t%s\n", (int)gesture->start + 1, (int)gesture->end, NAMES[gesture->label]);
}

static void spot(void) {
    static wand_spotter spotter;
    FILE *out = open_file("spotted.out", "w");
    OK(wand_spotter_init(&spotter));
    for (size_t t = 0; t < rows; t++) {
        wand_gesture gesture;
        OK(wand_spotter_update(&spotter, &wand_factory, readings[t], &gesture));
        if (gesture.label != WAND_NONE) {
            report(&gesture, out);
        }
    }
    OK(wand_spotter_finish(&spotter, &wand_factory, report, out));
    OK(fclose(out));
}

/* The log begins with a circle. */
static void train(void) {
    static wand_model model;
    static wand_trainer trainer;
    static wand_sample samples[MOST_ROWS];
    static uint8_t exported[WAND_IMAGE_BYTES], saved[WAND_IMAGE_BYTES];
    wand_sequence circle = {samples, 0};
    wand_input input;
    wand_report report;
    OK(wand_input_init(&input));
    for (; values[circle.length][0] == values[0][0]; circle.length++) {
        OK(wand_input_sample(&input, readings[circle.length], &samples[circle.length]));
    }
    model = wand_factory;
    CHECK(wand_train(&model, &trainer, WAND_NONE, &circle, 1, 2, 0, &wand_factory, 10, &report) == WAND_ERROR_LABEL);
    OK(wand_train(&model, &trainer, WAND_LABEL_CIRCLE, &circle, 1, 2, 0, &wand_factory, 10, &report));
    OK(wand_model_save(&model, saved, sizeof saved));
    write_bytes("wand.saved", saved, sizeof saved);

    CHECK(read_bytes("wand.bin", exported, sizeof exported) == sizeof exported);
    CHECK(memcmp(exported, saved, sizeof saved) != 0);
    OK(wand_model_load(&model, exported, sizeof exported));
    OK(wand_model_save(&model, saved, sizeof saved));
    CHECK(memcmp(exported, saved, sizeof saved) == 0);
}

void run_wand(void) {
    rows = read_rows("wand.rows", values[0], 1 + WAND_COLUMNS);
    for (size_t t = 0; t < rows; t++) {
        readings[t][WAND_COLUMN_X] = values[t][1];
        readings[t][WAND_COLUMN_Y] = values[t][2];
    }
    classify();
    spot();
    train();
}
