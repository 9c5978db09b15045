#include "support/dates.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    FEWEST_DIGITS_OF_SECONDS = 9, /* fewer are more likely a date without dashes */
    MOST_DIGITS_OF_SECONDS = 11
};

/* Returns where the first form that fits ends, or NULL if none does. */
static const char *read_any(const char *text, const char *const *forms, struct tm *time)
{
    for (; *forms; forms++) {
        struct tm read = *time;
        const char *end = strptime(text, *forms, &read);
        if (end) {
            *time = read;
            return end;
        }
    }
    return NULL;
}

static int64_t seconds_of_day(const struct tm *time)
{
    return ((int64_t)time->tm_hour * 60 + time->tm_min) * 60 + time->tm_sec;
}

/* POSIX has no mktime for UTC. False if the month has no such day. */
static bool count_days(const struct tm *time, int64_t *days)
{
    static const int starts[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int year = time->tm_year, month = time->tm_mon;
    int leap_day = year % 4 == 0 && (year % 100 != 0 || year % 400 == 100);
    *days = (int64_t)(year - 70) * 365 + (year - 69) / 4 - (year - 1) / 100 + (year + 299) / 400 +
            starts[month] + (month > 1 ? leap_day : 0) + time->tm_mday - 1;
    return year >= 70 &&
           time->tm_mday <= starts[month + 1] - starts[month] + (month == 1 ? leap_day : 0);
}

bool date_read(const char *text, int64_t *seconds)
{
    size_t digits = strspn(text, "0123456789");
    if (!text[digits]) {
        *seconds = strtoll(text, NULL, 10);
        return digits >= FEWEST_DIGITS_OF_SECONDS && digits <= MOST_DIGITS_OF_SECONDS;
    }
    struct tm time = {0}, zone = {0};
    int64_t days;
    const char *rest = strptime(text, "%Y-%m-%d", &time);
    if (!rest || !count_days(&time, &days))
        return false;
    if (*rest == 'T' || *rest == ' ')
        rest = read_any(rest + 1, (const char *[]){"%H:%M:%S", "%H:%M", NULL}, &time);
    if (!rest)
        return false;
    rest += *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
    rest += strspn(rest, " ");
    int sign = *rest == '-' ? -1 : 1;
    if (*rest == '+' || *rest == '-')
        rest = read_any(rest + 1, (const char *[]){"%H:%M", "%H%M", "%H", NULL}, &zone);
    else
        rest += *rest == 'Z';
    *seconds = days * 24 * 60 * 60 + seconds_of_day(&time) - sign * seconds_of_day(&zone);
    return rest && !*rest;
}
