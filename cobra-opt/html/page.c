#include "cobra-opt/html/page.h"

#include <stdlib.h>
#include <string.h>

#include "cobra-opt/explain/explanation.h"
#include "cobra-opt/html/assets.h"
#include "cobra-opt/html/parts.h"
#include "cobra-opt/report/output/output.h"
#include "cobra-opt/report/output/text_buffer.h"

/* The policy keeps the page from reaching out, whatever the data holds. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'\">\n"
    "<meta name=\"generator\" content=\"cobra-opt " COBRA_VERSION "\">\n<title>COBRA</title>\n";

static bool write_explanation(FILE *out, const cobra_page *page, cobra_error *error) {
    cobra_diagnosis diagnosis = {0};
    cobra_diagnosis_request request = {.most_functions = COBRA_EXPLAINED_ON_A_PAGE};
    cobra_explanation own = {.diagnosis = &diagnosis};
    bool ok = page->explanation || cobra_diagnose(&diagnosis, page->profiles[0].catalog,
                                                  page->profiles[0].findings, request, error);
    fputs(",\n\"explanation\":", out);
    if (ok)
        cobra_write_json_explanation(out, page->explanation ? page->explanation : &own);
    cobra_diagnosis_clear(&diagnosis);
    return ok;
}

static bool write_data(FILE *out, const cobra_page *page, cobra_error *error) {
    for (size_t i = 0; i < page->profile_count; i++) {
        fputs(i ? ",\n" : "{\"profiles\":[", out);
        if (!cobra_write_page_profile(out, &page->profiles[i], page->most_details, error))
            return false;
    }
    fputc(']', out);
    if (page->profile_count == 2) {
        fputs(",\"comparison\":", out);
        cobra_json_write_item(out, 0, cobra_page_comparison(page));
    } else if (!write_explanation(out, page, error)) {
        return false;
    }
    fputc('}', out);
    return true;
}

/* In JSON a '<' can only be in a string. With none left, no text can end the element. */
static void write_escaped(FILE *out, const char *json) {
    for (const char *next; (next = strchr(json, '<')); json = next + 1) {
        fwrite(json, 1, (size_t)(next - json), out);
        fputs("\\u003c", out);
    }
    fputs(json, out);
}

static bool write_html(FILE *out, const void *page, cobra_error *error) {
    cobra_text_buffer data;
    bool ok = write_data(cobra_text_buffer_open(&data), page, error);
    fprintf(out,
            "%s<style>\n%s</style>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n"
            "<script id=\"data\" type=\"application/json\">",
            head, cobra_page_style);
    write_escaped(out, cobra_text_buffer_close(&data));
    fprintf(out,
            "</script>\n<script type=\"text/plain\">The licences of d3, uPlot, dagre and "
            "d3-flame-graph:\n\n%s</script>\n<script>\n%s</script>\n"
            "<script>\n'use strict';\n%s</script>\n</html>\n",
            cobra_page_licences, cobra_page_libraries, cobra_page_script);
    free(data.text);
    return ok;
}

bool cobra_write_page(const char *output, const cobra_page *page, cobra_error *error) {
    return cobra_write_output(output, write_html, page, error);
}
