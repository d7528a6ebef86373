#include "journal/pages.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "journal/codec.h"
#include "journal/folder.h"

_Static_assert(sizeof(size_t) == 8, "the layouts below are LMDB's on 64 bits");

#define LMDB_MAGIC 0xBEEFC0DE
#define NO_PAGE UINT64_MAX
#define META_PAGES 2
#define DEPTH_LIMIT 32
#define KEY_LIMIT_BYTES 32

enum {
    PAGE_BRANCH = 1,
    PAGE_LEAF = 2,
    PAGE_OVERFLOW = 4
};
enum {
    NODE_OVERFLOWS = 1
};
enum {
    TREE_INTEGER_KEYS = 8
};

struct page_header {
    uint64_t number;
    uint16_t unused;
    uint16_t flags;
    union {
        struct {
            uint16_t lower; /* Where the offsets of the nodes end. */
            uint16_t upper; /* Where the nodes begin. */
        };
        uint32_t overflow_pages;
    };
};

struct node_header {
    uint32_t size_or_child;
    uint16_t flags_or_child;
    uint16_t key_size;
};

struct tree_header {
    uint32_t page_bytes; /* In the free tree only. */
    uint16_t flags;
    uint16_t depth;
    uint64_t statistics[4];
    uint64_t root;
};

struct meta_page {
    struct page_header header;
    uint32_t magic;
    uint32_t version;
    uint64_t address;
    uint64_t map_bytes;
    struct tree_header free_tree;
    struct tree_header main_tree;
    uint64_t last_page;
    uint64_t transaction;
};

static bool read_exactly(int descriptor, void *out, size_t size, uint64_t offset)
{
    errno = 0;
    return pread(descriptor, out, size, (off_t)offset) == (ssize_t)size;
}

static bool is_page_size(uint32_t bytes)
{
    return bytes >= 512 && bytes <= 65536 && !(bytes & (bytes - 1));
}

static bool read_metas(int descriptor, struct meta_page metas[META_PAGES])
{
    return read_exactly(descriptor, &metas[0], sizeof(metas[0]), 0) &&
           is_page_size(metas[0].free_tree.page_bytes) &&
           read_exactly(descriptor, &metas[1], sizeof(metas[1]), metas[0].free_tree.page_bytes);
}

/* Commits write the two pages in turn, so a damaged number, which would undo a commit, shows. */
static bool metas_agree(const struct meta_page metas[META_PAGES], unsigned newer)
{
    const struct meta_page *meta = &metas[newer];

    return metas[0].magic == LMDB_MAGIC && metas[1].magic == LMDB_MAGIC &&
           metas[0].free_tree.page_bytes == metas[1].free_tree.page_bytes &&
           meta->transaction % 2 == newer && meta->transaction == metas[!newer].transaction + 1 &&
           meta->last_page < UINT32_MAX && !metas[0].address && !metas[1].address &&
           !meta->main_tree.flags && (meta->free_tree.flags & 0xff) == TREE_INTEGER_KEYS;
}

bool pages_read_root(int descriptor, struct pages_root *root, struct error *error)
{
    struct meta_page metas[META_PAGES];
    struct meta_page again[META_PAGES];
    bool whole;

    do
        whole = read_metas(descriptor, metas) && read_metas(descriptor, again);
    while (whole && memcmp(metas, again, sizeof(metas)) != 0);
    if (!whole && errno)
        return folder_fail(error, errno, "read " FOLDER_DATA);

    unsigned newer = whole && metas[1].transaction > metas[0].transaction;
    const struct meta_page *meta = &metas[newer];

    if (!whole || !metas_agree(metas, newer))
        return error_set(error, ERROR_CORRUPT,
                         "the header of " FOLDER_DATA " is damaged or cut short");
    *root = (struct pages_root){
        .transaction = meta->transaction,
        .page_bytes = meta->free_tree.page_bytes,
        .page_count = meta->last_page + 1,
        .free_tree = meta->free_tree.root,
        .main_tree = meta->main_tree.root,
        .hash = codec_hash((struct bytes){(const char *)meta, sizeof(*meta)}, (struct bytes){0}),
    };
    return true;
}

struct walk {
    int descriptor;
    const struct pages_root *root;
    enum pages_extent extent;
    bool in_free_tree;
    unsigned char *claimed;             /* A bit for each page. */
    unsigned char key[KEY_LIMIT_BYTES]; /* The last one seen, padded with zeros. */
    bool key_may_repeat;                /* It was a branch's, which its child starts with. */
    uint64_t page;                      /* The one to blame. */
};

static bool claim(struct walk *walk, uint64_t page)
{
    unsigned char bit = (unsigned char)(1U << page % 8);

    if (page < META_PAGES || page >= walk->root->page_count || walk->claimed[page / 8] & bit)
        return false;
    walk->claimed[page / 8] |= bit;
    return true;
}

static uint64_t load_number(const char *data)
{
    uint64_t number;

    memcpy(&number, data, sizeof(number));
    return number;
}

static bool check_key(struct walk *walk, struct bytes key, bool of_branch)
{
    unsigned char padded[KEY_LIMIT_BYTES] = {0};

    if (!key.size || key.size > sizeof(padded))
        return false;
    if (!walk->in_free_tree)
        memcpy(padded, key.data, key.size);
    else if (key.size == 8 && load_number(key.data) <= walk->root->transaction)
        codec_store_big_endian(padded, load_number(key.data), 8);
    else
        return false;

    int order = memcmp(padded, walk->key, sizeof(padded));
    bool ordered = order > 0 || (!order && walk->key_may_repeat);

    memcpy(walk->key, padded, sizeof(padded));
    walk->key_may_repeat = of_branch;
    return ordered;
}

/* A count, then page numbers from high to low. */
static bool check_free_pages(struct walk *walk, struct bytes list)
{
    if (list.size < 8 || load_number(list.data) >= list.size / 8)
        return false;

    uint64_t previous = NO_PAGE;

    for (uint64_t i = 1; i <= load_number(list.data); i++) {
        uint64_t page = load_number(list.data + 8 * i);

        if (page >= previous || !claim(walk, page))
            return false;
        previous = page;
    }
    return true;
}

static bool check_overflow(struct walk *walk, uint64_t first, size_t size)
{
    uint64_t offset = first * walk->root->page_bytes;
    struct page_header header;

    if (!claim(walk, first) || !read_exactly(walk->descriptor, &header, sizeof(header), offset) ||
        header.number != first || header.flags != PAGE_OVERFLOW ||
        sizeof(header) + size > header.overflow_pages * walk->root->page_bytes)
        return false;
    for (uint32_t i = 1; i < header.overflow_pages; i++)
        if (!claim(walk, first + i))
            return false;
    if (!walk->in_free_tree)
        return true;

    char *list = memory_allocate(size + 1, 1);
    bool sound = read_exactly(walk->descriptor, list, size, offset + sizeof(header)) &&
                 check_free_pages(walk, (struct bytes){list, size});

    free(list);
    return sound;
}

/* `rest` runs from the node's value to the end of the page. */
static bool check_value(struct walk *walk, const struct node_header *node, struct bytes rest)
{
    if (node->flags_or_child == NODE_OVERFLOWS)
        return rest.size >= 8 && check_overflow(walk, load_number(rest.data), node->size_or_child);
    if (node->flags_or_child || node->size_or_child > rest.size)
        return false;
    return !walk->in_free_tree ||
           check_free_pages(walk, (struct bytes){rest.data, node->size_or_child});
}

static bool check_page(struct walk *walk, uint64_t number, unsigned depth);

/* The room that a node takes. LMDB keeps the nodes of a page packed, each at an even offset. */
static size_t node_bytes(const struct node_header *node, bool of_branch)
{
    size_t value = of_branch ? 0 : node->flags_or_child ? 8 : node->size_or_child;

    return (sizeof(*node) + node->key_size + value + 1) & ~(size_t)1;
}

static bool check_nodes(struct walk *walk, const struct page_header *header, const char *page,
                        unsigned depth)
{
    size_t page_bytes = walk->root->page_bytes;
    size_t count = (header->lower - sizeof(*header)) / 2;
    size_t used = 0;
    bool branch = header->flags == PAGE_BRANCH;

    for (size_t i = 0; i < count; i++) {
        struct node_header node;
        uint16_t offset;

        walk->page = header->number;
        memcpy(&offset, page + sizeof(*header) + 2 * i, sizeof(offset));
        if (offset < header->upper || offset + sizeof(node) > page_bytes)
            return false;
        memcpy(&node, page + offset, sizeof(node));
        used += node_bytes(&node, branch);

        struct bytes key = {page + offset + sizeof(node), node.key_size};
        size_t key_end = offset + sizeof(node) + node.key_size;
        bool wanted = walk->in_free_tree || walk->extent == PAGES_ALL || !i || i == count - 1;

        /* The first key of a branch means nothing. */
        if (key_end > page_bytes || ((i || !branch) && !check_key(walk, key, branch)))
            return false;
        if (!branch &&
            !check_value(walk, &node, (struct bytes){page + key_end, page_bytes - key_end}))
            return false;
        if (branch && wanted &&
            !check_page(walk, node.size_or_child | (uint64_t)node.flags_or_child << 32, depth + 1))
            return false;
    }
    walk->page = header->number;
    return used == page_bytes - header->upper;
}

static bool check_page(struct walk *walk, uint64_t number, unsigned depth)
{
    size_t page_bytes = walk->root->page_bytes;
    struct page_header header;

    if (depth > DEPTH_LIMIT || !claim(walk, number))
        return false;

    char *page = memory_allocate(page_bytes, 1);
    bool sound = read_exactly(walk->descriptor, page, page_bytes, number * page_bytes);

    walk->page = number;
    memcpy(&header, page, sizeof(header));
    sound = sound && header.number == number &&
            (header.flags == PAGE_BRANCH || header.flags == PAGE_LEAF) &&
            header.lower > sizeof(header) && header.lower % 2 == 0 &&
            header.lower <= header.upper && header.upper <= page_bytes &&
            check_nodes(walk, &header, page, depth);
    free(page);
    return sound;
}

static bool check_tree(struct walk *walk, uint64_t root, bool is_free_tree)
{
    walk->in_free_tree = is_free_tree;
    walk->key_may_repeat = true;
    walk->page = walk->root->transaction % 2;
    memset(walk->key, 0, sizeof(walk->key));
    return root == NO_PAGE || check_page(walk, root, 0);
}

bool pages_check(int descriptor, const struct pages_root *root, enum pages_extent extent,
                 struct error *error)
{
    struct walk walk = {
        .descriptor = descriptor,
        .root = root,
        .extent = extent,
        .claimed = memory_allocate(root->page_count / 8 + 1, 1),
    };
    bool sound =
        check_tree(&walk, root->main_tree, false) && check_tree(&walk, root->free_tree, true);

    free(walk.claimed);
    return sound || error_set(error, ERROR_CORRUPT,
                              "page %" PRIu64 " of " FOLDER_DATA " is damaged", walk.page);
}
