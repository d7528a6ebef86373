/* value.h - the values of CEL, and the account of what one evaluation has cost. */
#ifndef TEPHRA_CORE_CEL_VALUE_H
#define TEPHRA_CORE_CEL_VALUE_H

#include "core/base/array.h"
#include "core/base/quantity.h"
#include "core/cel/semver.h"

enum cel_type {
    CEL_NULL,
    CEL_BOOL,
    CEL_INT,
    CEL_UINT,
    CEL_DOUBLE,
    CEL_STRING,
    CEL_LIST,
    CEL_MAP,
    CEL_OPTIONAL,
    CEL_QUANTITY,
    CEL_SEMVER,
    CEL_TYPE,
    CEL_ERROR, /* A value, because `false && error` is false. No other value contains one. */
};

/* Immutable, and borrows what it points to. */
struct cel_value {
    uint8_t type;           /* An enum cel_type. */
    bool defaults_to_empty; /* Of a map: looking up a key that it lacks gives an empty map. */
    uint32_t count;         /* Of bytes, items or entries; 0 or 1 for an optional. */
    union {
        bool boolean;
        int64_t integer; /* Also the enum cel_type that a CEL_TYPE names. */
        uint64_t natural;
        double real;
        const char *text;              /* A string's UTF-8, without a NUL; an error's, with one. */
        const struct cel_value *items; /* A map's keys and values alternate. */
        const struct quantity *quantity;
        const struct semver *semver;
    };
};

struct cel_value_list ARRAY_OF(struct cel_value);

/* One evaluation. A unit of cost is a node of the tree, an item that is visited or made, or
 * CEL_BYTES_PER_UNIT bytes of text, so the limit bounds both time and memory. */
struct cel_run {
    struct arena *arena;
    uint64_t cost_limit;
    uint64_t cost;
    const char *stopped; /* Why it was given up. Unlike an error, no operator hides that. */
};

enum {
    CEL_BYTES_PER_UNIT = 16
};

/* Each returns false if the run is stopped, in which case the work must not be done. */
bool cel_charge(struct cel_run *run, uint64_t units);
bool cel_charge_bytes(struct cel_run *run, uint64_t bytes);
/* The error to return from a stopped run. */
struct cel_value cel_stopped(const struct cel_run *run);

#define CEL_VALUE(kind, ...) ((struct cel_value){.type = (kind), __VA_ARGS__})
#define CEL_OF_BOOL(value) CEL_VALUE(CEL_BOOL, .boolean = (value))
#define CEL_OF_INT(value) CEL_VALUE(CEL_INT, .integer = (value))
#define CEL_OF_DOUBLE(value) CEL_VALUE(CEL_DOUBLE, .real = (value))
#define CEL_OF_ERROR(message) CEL_VALUE(CEL_ERROR, .text = (message))
#define CEL_NO_OVERLOAD CEL_OF_ERROR("no such overload")
#define CEL_NONE CEL_VALUE(CEL_OPTIONAL, .count = 0)

struct cel_value cel_of_span(const char *text, size_t size);
struct cel_value cel_of_text(const char *text);
struct cel_value cel_of_list(struct cel_value_list list);
struct cel_value cel_of_quantity(struct arena *arena, struct quantity quantity);
/* An optional that holds the value; an error stays one. */
struct cel_value cel_some(struct cel_run *run, struct cel_value value);
/* A string's bytes with a NUL after them; NULL if they hold a NUL, or the run is stopped. */
const char *cel_c_text(struct cel_run *run, struct cel_value string);

/* As an expression spells it: "int", "optional_type". */
const char *cel_type_name(enum cel_type type);

enum cel_order {
    CEL_BELOW = -1,
    CEL_SAME,
    CEL_ABOVE,
    CEL_UNORDERED,    /* One is NaN. */
    CEL_INCOMPARABLE, /* `<` does not apply to their types. */
};

/* Numbers compare by value, whatever their types. */
enum cel_order cel_compare(struct cel_run *run, struct cel_value left, struct cel_value right);
bool cel_equal(struct cel_run *run, struct cel_value left, struct cel_value right);
bool cel_list_has(struct cel_run *run, struct cel_value list, struct cel_value item);
/* NULL if the map lacks the key, whether or not it has a default. */
const struct cel_value *cel_map_find(struct cel_run *run, struct cel_value map,
                                     struct cel_value key);

#endif
