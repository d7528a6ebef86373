/* bounds.h - numeric arguments that have a range, and a default for any value outside it. */
#ifndef TEPHRA_CORE_PLUGINS_LOAD_BOUNDS_H
#define TEPHRA_CORE_PLUGINS_LOAD_BOUNDS_H

#include "core/cycle/arguments.h"

#define UNBOUNDED ((double)INT32_MAX)

/* A table of them ends with a row without a name. */
struct bound {
    const char *name;
    enum argument_type type; /* An integer or a real. Of any other, only the name is known. */
    double least;
    double most;
    double otherwise;
};

double bound_read(const struct doc *map, const struct bound *bound);
/* A value of the wrong type is an error. One out of range is ignored, as it is by Volcano. */
void bound_check(struct checker *checker, const struct doc *map, const struct bound *bound);
/* Checks the member `name` of `parent`: if it is there, it is a map with only the table's keys. */
void bounds_check(struct checker *checker, const struct doc *parent, const char *name,
                  const struct bound *table);

#endif
