/* Shows frames on a terminal, with ncurses. */
#ifndef COBRA_OPT_TOP_SCREEN_H
#define COBRA_OPT_TOP_SCREEN_H

#include <stdbool.h>

/* Takes over the terminal. Fails, and changes nothing, if there is none that can be drawn on. */
bool cobra_screen_open(void);

/* Restores the terminal. SIGINT and SIGTERM do so too. */
void cobra_screen_close(void);

int cobra_screen_rows(void);

/* Shows `text` for a while, and fits it to each new size. Returns false if the user quits. */
bool cobra_screen_show(const char *text, double seconds);

#endif
