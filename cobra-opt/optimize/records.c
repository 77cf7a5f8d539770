#include "cobra-opt/optimize/records.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <yaml.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/optimize/environment.h"
#include "cobra-opt/report/model/remarks.h"
#include "cobra-opt/report/output/output.h"
#include "cobra-opt/wrapper/records.h"
#include "support/replace_file.h"

#define NAME(identifier, name, bit) name,
static const char *const transforms[] = {"phases", COBRA_TRANSFORMS(NAME)};

typedef struct {
    const char *path;
    cobra_text_set *fired;
} reader;

static const char *text_of(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

/* The value of `key` in a mapping, or its first value if `key` is NULL. NULL if there is none. */
static yaml_node_t *member(yaml_document_t *record, const yaml_node_t *mapping, const char *key) {
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++)
        if (!key || !strcmp(text_of(yaml_document_get_node(record, pair->key)), key))
            return yaml_document_get_node(record, pair->value);
    return NULL;
}

static bool is_transform(const char *name) {
    for (size_t i = 0; i < ARRAY_SIZE(transforms); i++)
        if (!strcmp(transforms[i], name))
            return true;
    return false;
}

/* Prints a transform's record as clang would print the remark. Its message comes in pieces. */
static void print_record(FILE *out, yaml_document_t *record, cobra_text_set *fired) {
    const yaml_node_t *root = yaml_document_get_root_node(record);
    const yaml_node_t *place = member(record, root, "DebugLoc"),
                      *pieces = member(record, root, "Args");
    const char *name = text_of(member(record, root, "Name"));
    if (!is_transform(name) || !pieces || pieces->type != YAML_SEQUENCE_NODE)
        return;
    bool was_done = !strcmp((const char *)root->tag, "!Passed");
    cobra_text_set_add(fired, name)->count += was_done;
    if (place)
        fprintf(out, "%s:%s:%s: ", text_of(member(record, place, "File")),
                text_of(member(record, place, "Line")), text_of(member(record, place, "Column")));
    fputs("remark: ", out);
    for (const yaml_node_item_t *piece = pieces->data.sequence.items.start;
         piece < pieces->data.sequence.items.top; piece++)
        fputs(text_of(member(record, yaml_document_get_node(record, *piece), NULL)), out);
    fprintf(out, " [-Rpass%s=cobra]\n", was_done ? "" : "-missed");
}

static bool print_records(FILE *out, const void *subject, cobra_error *error) {
    const reader *self = subject;
    FILE *file = fopen(self->path, "re");
    if (!file)
        return cobra_fail(error, "%s: %s", self->path, strerror(errno));
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, file);
    yaml_document_t record;
    for (bool has_more = true; has_more && yaml_parser_load(&parser, &record);) {
        has_more = yaml_document_get_root_node(&record);
        print_record(out, &record, self->fired);
        yaml_document_delete(&record);
    }
    bool ok = !parser.error || cobra_fail(error, "cannot read clang's optimisation records: %s",
                                          parser.problem ? parser.problem : "out of memory");
    yaml_parser_delete(&parser);
    fclose(file);
    return ok;
}

bool cobra_build_with_records(cobra_session *session, cobra_tuning *tuning, cobra_error *error) {
    char *path = concat(session->scratch, "/records.yaml", NULL);
    char *remarks = cobra_remarks_path(tuning->profile);
    cobra_text_set_clear(&tuning->fired);
    /* An object from a cache or from another machine would make no records. */
    bool ok = cobra_swap_file(path, "", 0, error) &&
              cobra_set_variable(COBRA_RECORDS_VARIABLE, path, error) &&
              cobra_set_variable("CCACHE_RECACHE", "1", error) &&
              cobra_set_variable("SCCACHE_RECACHE", "1", error) &&
              cobra_set_variable("DISTCC_HOSTS", "localhost", error) &&
              cobra_session_build_from(session, tuning->build, tuning->profile, tuning->user_flags,
                                       error);
    unsetenv(COBRA_RECORDS_VARIABLE);
    if (ok && !cobra_write_output(remarks, print_records, &(reader){path, &tuning->fired}, error))
        cobra_note("warning: %s", error->message);
    free(path);
    free(remarks);
    return ok;
}
