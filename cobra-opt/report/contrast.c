#include "cobra-opt/report/contrast.h"

#include <math.h>

#include "cobra-opt/report/lines.h"
#include "cobra-opt/report/print.h"
#include "cobra-opt/report/values.h"

#define SHOWN_TRAITS 3 /* of paths, and of sites */

/* A path must gain this much of all runs, or a site's outcome this much of the site's own. */
#define LEAST_PATH_GAIN 0.01
#define LEAST_SITE_GAIN 0.2

/* A site that has less of its phase's samples, or a select of its runs, says little about it. */
#define LEAST_SITE_SHARE 0.01

typedef struct {
    const cobra_record *record;
    uint64_t index; /* of a path or a site */
    double here, elsewhere, score;
} trait;

typedef struct {
    trait best[SHOWN_TRAITS]; /* the highest score first */
} ranking;

typedef struct {
    double runs, other_runs, samples;
    ranking paths, sites;
} contrast;

static void offer(ranking *list, trait offered) {
    for (trait *place = list->best; place < list->best + SHOWN_TRAITS; place++) {
        if (offered.score > place->score) {
            trait displaced = *place;
            *place = offered;
            offered = displaced;
        }
    }
}

double cobra_path_runs(const cobra_records *records) {
    double runs = 0;
    for (size_t i = 0; i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        for (size_t j = 0; j < record->path_count; j++)
            runs += (double)record->paths[j].count;
    }
    return runs;
}

static double value_samples(const cobra_records *records) {
    double samples = 0;
    for (size_t i = 0; i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        for (uint32_t j = 0; j < record->function->site_count; j++)
            samples += record->sites[j].value_count ? (double)record->sites[j].total : 0;
    }
    return samples;
}

/* Every path of `own` is one of `all`, and both lists are in order. */
static void weigh_paths(contrast *self, const cobra_record *own, const cobra_record *all) {
    for (size_t i = 0, j = 0; i < own->path_count && j < all->path_count; j++) {
        cobra_path_count path = own->paths[i];
        if (all->paths[j].id != path.id)
            continue;
        double here = (double)path.count / self->runs;
        double elsewhere = (double)(all->paths[j].count - path.count) / self->other_runs;
        if (here - elsewhere >= LEAST_PATH_GAIN)
            offer(&self->paths, (trait){own, path.id, here, elsewhere, here - elsewhere});
        i++;
    }
}

/* How often a site gave one outcome, of how many. */
typedef struct {
    double part, whole;
} fraction;

static fraction true_arm(const cobra_record *record, uint32_t site) {
    double part = (double)record->sites[site].total;
    return (fraction){part, part + (double)record->sites[site + 1].total};
}

static fraction value_in(const cobra_site_counts *counts, uint64_t value) {
    fraction found = {0, (double)counts->total};
    for (size_t i = 0; i < counts->value_count; i++)
        if (counts->values[i].value == value)
            found.part = (double)counts->values[i].weight;
    return found;
}

static void weigh_site(contrast *self, const cobra_record *record, uint32_t site, fraction own,
                       fraction all, double total) {
    if (own.whole <= LEAST_SITE_SHARE * total || all.whole <= own.whole)
        return;
    double here = own.part / own.whole, elsewhere = (all.part - own.part) / (all.whole - own.whole);
    double gain = fabs(here - elsewhere);
    if (gain >= LEAST_SITE_GAIN)
        offer(&self->sites, (trait){record, site, here, elsewhere, gain * own.whole / total});
}

static void weigh_sites(contrast *self, const cobra_record *own, const cobra_record *all) {
    for (uint32_t i = 0; i < own->function->site_count; i++) {
        uint32_t kind = own->function->sites[i].kind;
        if (kind == COBRA_SITE_SELECT_FALSE) {
            weigh_site(self, own, i - 1, true_arm(own, i - 1), true_arm(all, i - 1), self->runs);
        } else if (own->sites[i].value_count && cobra_value_noun(kind)) {
            uint64_t value = own->sites[i].values->value;
            weigh_site(self, own, i, value_in(&own->sites[i], value),
                       value_in(&all->sites[i], value), self->samples);
        }
    }
}

static void print_shares(FILE *out, const trait *found) {
    fprintf(out, "  %7s %9s  ", cobra_share_figure(found->here, 1).text,
            cobra_share_figure(found->elsewhere, 1).text);
}

static bool print_path(FILE *out, const trait *found, cobra_error *error) {
    cobra_variant variant;
    if (!cobra_variant_of(&variant, found->record, error))
        return false;
    const cobra_function *function = found->record->function;
    print_shares(out, found);
    fputs("of paths: ", out);
    cobra_print_function(out, function->name, found->record->unit->strings[function->file], 0);
    cobra_print_path_lines(out, &variant, found->index);
    fputc('\n', out);
    cobra_numbering_free(variant.numbering);
    return true;
}

static void print_site(FILE *out, const cobra_records *records, const trait *found) {
    const cobra_record *record = found->record;
    const cobra_site *site = &record->function->sites[found->index];
    print_shares(out, found);
    if (site->kind == COBRA_SITE_SELECT) {
        fputs("the select is true", out);
    } else {
        fprintf(out, "the %s is ", cobra_value_noun(site->kind));
        cobra_print_value(out, records, site->kind, record->sites[found->index].values->value);
    }
    fputs(": ", out);
    cobra_print_name(out, record->function->name);
    cobra_print_location(out, record, site->location, ", ");
    fputc('\n', out);
}

bool cobra_print_contrast(FILE *out, const cobra_records *own, const cobra_records *all,
                          cobra_error *error) {
    contrast self = {.runs = cobra_path_runs(own), .samples = value_samples(own)};
    self.other_runs = cobra_path_runs(all) - self.runs;
    if (self.runs <= 0 || self.other_runs <= 0)
        return true;
    for (size_t i = 0; i < cobra_records_count(own); i++) {
        weigh_paths(&self, cobra_records_at(own, i), cobra_records_at(all, i));
        weigh_sites(&self, cobra_records_at(own, i), cobra_records_at(all, i));
    }
    if (self.paths.best->record || self.sites.best->record)
        fprintf(out, "  %7s %9s\n", "Here", "Elsewhere");
    else
        fputs("  Its paths and values are much like those of the other phases.\n", out);
    for (size_t i = 0; i < SHOWN_TRAITS && self.paths.best[i].record; i++)
        if (!print_path(out, &self.paths.best[i], error))
            return false;
    for (size_t i = 0; i < SHOWN_TRAITS && self.sites.best[i].record; i++)
        print_site(out, own, &self.sites.best[i]);
    return true;
}
