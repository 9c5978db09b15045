/* Finds the captures whose CPUs were always busy. There a slower program does less work in a
 * second, and costs no more. */
#ifndef VIEWS_DIFF_SATURATION_H
#define VIEWS_DIFF_SATURATION_H

#include "views/diff/builds.h"

/* Fills in a build's part of `saturated`, unless it has that. A capture counts as saturated unless
 * one of its events shows time to spare. False when memory runs out. */
bool find_saturated_captures(struct builds *builds, size_t build);

#endif
