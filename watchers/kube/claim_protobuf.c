#include "watchers/kube/claim_protobuf.h"

#include <string.h>

#include "core/record/reservation.h"

static const char MAGIC[4] = "k8s";

/* Field numbers, from Kubernetes' generated.proto files. */
enum {
    ENVELOPE_OBJECT = 2,
    CLAIM_METADATA = 1,
    CLAIM_STATUS = 3,
    METADATA_UID = 5,
    METADATA_VERSION = 6,
    METADATA_FINALIZERS = 14,
    STATUS_CONSUMERS = 2,
    CONSUMER_GROUP = 1,
    CONSUMER_RESOURCE = 3,
    CONSUMER_NAME = 4,
    CONSUMER_UID = 5,
};

/* The only two wire types that Kubernetes' objects use. */
enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2,
};

bool claim_needs_protobuf(const struct write *write, const struct doc *original,
                          const struct doc *merged)
{
    if (write->kind != KIND_RESOURCE_CLAIM)
        return false;
    /* A write to the status ignores the spec. */
    if (write->type == WRITE_UPDATE)
        return doc_path(original, "spec.devices.config");
    return doc_path(resource_claim_allocation(original), "devices.config") &&
           resource_claim_allocation(merged);
}

static bool take_number(struct bytes *rest, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64 && rest->size; shift += 7) {
        uint8_t byte = (uint8_t)*rest->data;

        *rest = (struct bytes){rest->data + 1, rest->size - 1};
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static void put_number(struct buffer *out, uint64_t number)
{
    do {
        buffer_append(out, &(uint8_t){(uint8_t)((number & 0x7f) | (number > 0x7f ? 0x80 : 0))}, 1);
    } while (number >>= 7);
}

static void put_field(struct buffer *out, unsigned field, struct bytes content)
{
    put_number(out, field << 3 | WIRE_BYTES);
    put_number(out, content.size);
    buffer_append(out, content.data, content.size);
}

/* Copies the message's other fields to `out`, and gives the content of that one. */
static bool take_field(struct bytes message, unsigned field, struct buffer *out,
                       struct bytes *content)
{
    *content = (struct bytes){"", 0};
    while (message.size) {
        const char *start = message.data;
        uint64_t key;
        uint64_t number;

        if (!take_number(&message, &key) || !take_number(&message, &number) ||
            ((key & 7) == WIRE_BYTES ? number > message.size : (key & 7) != WIRE_NUMBER))
            return false;

        size_t size = (key & 7) == WIRE_BYTES ? number : 0;
        if (key >> 3 == field)
            *content = (struct bytes){message.data, size};
        else
            buffer_append(out, start, (size_t)(message.data - start) + size);
        message = (struct bytes){message.data + size, message.size - size};
    }
    return true;
}

/* Of two values for a single field, the later counts. */
static void put_metadata(struct buffer *out, const struct doc *metadata)
{
    put_field(out, METADATA_UID, doc_bytes(doc_get(metadata, "uid")));
    put_field(out, METADATA_VERSION, doc_bytes(doc_get(metadata, "resourceVersion")));
    DOC_EACH_ITEM (finalizer, doc_get(metadata, "finalizers"))
        put_field(out, METADATA_FINALIZERS, doc_bytes(finalizer));
}

static void put_consumers(struct buffer *out, const struct doc *consumers)
{
    struct buffer one = {0};

    DOC_EACH_ITEM (consumer, consumers) {
        buffer_clear(&one);
        put_field(&one, CONSUMER_GROUP, doc_bytes(doc_get(consumer, "apiGroup")));
        put_field(&one, CONSUMER_RESOURCE, doc_bytes(doc_get(consumer, "resource")));
        put_field(&one, CONSUMER_NAME, doc_bytes(doc_get(consumer, "name")));
        put_field(&one, CONSUMER_UID, doc_bytes(doc_get(consumer, "uid")));
        put_field(out, STATUS_CONSUMERS, buffer_bytes(&one));
    }
    buffer_deinit(&one);
}

struct bytes claim_protobuf_edit(struct arena *arena, struct bytes fetched,
                                 const struct doc *merged)
{
    enum {
        ENVELOPE,
        WITHOUT_METADATA,
        CLAIM,
        METADATA,
        STATUS,
        PART_COUNT
    };
    struct buffer parts[PART_COUNT] = {0};
    struct bytes claim, metadata, status, replaced;
    struct bytes result = {0};

    buffer_append(&parts[ENVELOPE], MAGIC, sizeof(MAGIC));
    if (fetched.size > sizeof(MAGIC) && !memcmp(fetched.data, MAGIC, sizeof(MAGIC)) &&
        take_field((struct bytes){fetched.data + sizeof(MAGIC), fetched.size - sizeof(MAGIC)},
                   ENVELOPE_OBJECT, &parts[ENVELOPE], &claim) &&
        take_field(claim, CLAIM_METADATA, &parts[WITHOUT_METADATA], &metadata) &&
        take_field(buffer_bytes(&parts[WITHOUT_METADATA]), CLAIM_STATUS, &parts[CLAIM], &status) &&
        take_field(metadata, METADATA_FINALIZERS, &parts[METADATA], &replaced) &&
        take_field(status, STATUS_CONSUMERS, &parts[STATUS], &replaced)) {
        put_metadata(&parts[METADATA], doc_get(merged, "metadata"));
        put_consumers(&parts[STATUS], resource_claim_consumers(merged));
        put_field(&parts[CLAIM], CLAIM_METADATA, buffer_bytes(&parts[METADATA]));
        put_field(&parts[CLAIM], CLAIM_STATUS, buffer_bytes(&parts[STATUS]));
        put_field(&parts[ENVELOPE], ENVELOPE_OBJECT, buffer_bytes(&parts[CLAIM]));
        result.size = parts[ENVELOPE].size;
        result.data = arena_copy(arena, parts[ENVELOPE].data, result.size);
    }
    for (size_t i = 0; i < PART_COUNT; i++)
        buffer_deinit(&parts[i]);
    return result;
}
