#ifndef CMD_BROWSE_SCREEN_H
#define CMD_BROWSE_SCREEN_H

#include "browse/search.h"

/* Draws a view's heading and tables, and below them a line on the cursor's row and one of status.
 */
void screen_draw(struct view *view, const struct search *search);

#endif
