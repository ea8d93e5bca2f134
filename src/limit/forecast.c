#include "limit/forecast.h"

void forecast_init(struct forecast *forecast, const struct terms *terms, usec time) {
    *forecast = (struct forecast){.time = time};
    ledger_declare(&forecast->ledger, terms, 0, false);
}

void forecast_clear(struct forecast *forecast) {
    ledger_clear(&forecast->ledger);
}

usec forecast_add(struct forecast *forecast, const struct cost *cost) {
    const usec now = forecast->time;
    LIST_EACH (limit, forecast->ledger.limits) {
        struct meter *meter = &limit->meter;
        meter_advance(meter, now);
        const usec ready = meter_ready_at(meter, 0, 0, cost_get(cost, meter->rule.unit), now);
        forecast->time = MAX(forecast->time, ready);
    }
    LIST_EACH (limit, forecast->ledger.limits) {
        meter_start(&limit->meter, cost_get(cost, limit->meter.rule.unit), forecast->time);
    }
    ledger_settle(&forecast->ledger, cost, forecast->time);
    return forecast->time;
}
