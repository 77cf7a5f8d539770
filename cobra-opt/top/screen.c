#include "cobra-opt/top/screen.h"

#include <curses.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/clock.h"

static SCREEN *screen; /* ncurses keeps one terminal current, for the whole process */

bool cobra_screen_open(void) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return false;
    setlocale(LC_CTYPE, "");
    screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return false;
    if (!tigetstr("cup")) {
        cobra_screen_close();
        return false;
    }
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    curs_set(0);
    return true;
}

void cobra_screen_close(void) {
    endwin();
    delscreen(screen);
}

int cobra_screen_rows(void) {
    return LINES;
}

/* A long line wraps, and the next line then erases what it spilled. */
static void draw(const char *text) {
    erase();
    for (int row = 0; row < LINES - 1; row++) {
        size_t length = strcspn(text, "\n");
        move(row, 0);
        clrtobot();
        attrset(row ? A_NORMAL : A_BOLD);
        addnstr(text, (int)length);
        text += length + (text[length] == '\n');
    }
    move(LINES - 1, 0);
    clrtoeol();
    attrset(A_REVERSE);
    addstr(" q quits ");
    attrset(A_NORMAL);
    refresh();
}

bool cobra_screen_show(const char *text, double seconds) {
    for (double end = cobra_now_in_seconds() + seconds, left;
         (left = end - cobra_now_in_seconds()) > 0;) {
        draw(text);
        timeout((int)ceil(left * 1000));
        int key = getch();
        if (key == 'q' || key == 'Q' || !isatty(STDIN_FILENO)) /* or it hung up */
            return false;
    }
    return true;
}
