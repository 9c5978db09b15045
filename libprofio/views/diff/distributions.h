/* The tails of the distributions that comparisons need. Counts need not be whole. */
#ifndef VIEWS_DIFF_DISTRIBUTIONS_H
#define VIEWS_DIFF_DISTRIBUTIONS_H

/* The chance of at least `successes` among them and `failures`, if each has this chance. */
double binomial_tail(double successes, double failures, double chance);

/* The chance that Student's t lies further than `t` from 0. `freedom` may be INFINITY. */
double student_tails(double t, double freedom);

/* The chance that Fisher's F exceeds `f`. The second freedom may be INFINITY. */
double fisher_tail(double f, double freedom, double other_freedom);

/* The t for which that chance is 5%. */
double student_95(double freedom);

#endif
