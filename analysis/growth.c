#include "analysis/growth.h"

#include "profile/store.h"

/* Adds how far each counter exceeds its fact in `floor`. */
static bool add_excess(const cobra_profile *profile, const cobra_facts *floor, cobra_facts *excess,
                       cobra_error *error) {
    bool ok = true;
    for (const cobra_stored_unit *unit = profile->units; ok && unit; unit = unit->hh.next) {
        cobra_pool pool = {0};
        const cobra_tally_row *rows = cobra_tally_rows(&unit->counters, &pool, error);
        size_t count = cobra_tally_size(&unit->counters);
        ok = rows;
        for (size_t i = 0; ok && i < count && rows[i].major < unit->header.counter_count; i++) {
            cobra_fact fact = {unit->header.checksum, COBRA_FACT_COUNT, (uint32_t)rows[i].major, 0,
                               0};
            uint64_t least = cobra_facts_get(floor, fact);
            fact.count = rows[i].count > least ? rows[i].count - least : 0;
            ok = cobra_facts_add(excess, fact, error);
        }
        cobra_pool_clear(&pool);
    }
    return ok;
}

bool cobra_find_growth(const cobra_profile *before, const cobra_profile *after, cobra_facts *growth,
                       cobra_error *error) {
    cobra_facts none = {0}, earlier = {0};
    bool ok =
        add_excess(before, &none, &earlier, error) && add_excess(after, &earlier, growth, error);
    cobra_facts_clear(&earlier);
    return ok;
}
