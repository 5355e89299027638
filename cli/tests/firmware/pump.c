/* A monitor, which is saved and restored on the way. */
#include "pump.h"

#include "main.h"

void run_pump(void) {
    static const char *const reasons[] = {"level", "level", "level", "order", "stay"};
    static double amps[MOST_ROWS];
    static pump_monitor monitor;
    static uint8_t page[PUMP_IMAGE_BYTES];
    const size_t rows = read_rows("pump.rows", amps, PUMP_COLUMNS);
    FILE *out = open_file("pump.out", "w");

    OK(pump_monitor_init(&monitor));
    for (size_t t = 0; t < rows; t++) {
        pump_alarm alarm;
        OK(pump_monitor_update(&monitor, (pump_reading){amps[t]}, &alarm));
        if (alarm.reason != PUMP_NONE) {
            fprintf(out, "%d\t%s\n", (int)t + 1, reasons[alarm.reason]);
        }
        if (t == rows / 2) {
            bool is_ready;
            OK(pump_monitor_save(&monitor, page, sizeof page));
            OK(pump_monitor_init(&monitor));
            OK(pump_monitor_load(&monitor, page, sizeof page));
            OK(pump_monitor_is_ready(&monitor, &is_ready));
            CHECK(is_ready);
        }
    }
    OK(fclose(out));
    write_bytes("pump.saved", page, sizeof page);
}
