/* The fixed parts of the page, which the build puts into the program. */
#ifndef COBRA_OPT_HTML_ASSETS_H
#define COBRA_OPT_HTML_ASSETS_H

extern const char cobra_page_script[], cobra_page_style[];
extern const char cobra_page_libraries[], cobra_page_licences[];

#endif
