/* Tracks as a TTree: a branch with one leaf for each array. A branch's values lie in baskets, which are records of
 * their own and are not compressed. The members are in the order that root_schema.c declares. */
#include "io/root/root_file.h"

#include <stdlib.h>

#include "io/string_value.h"

enum { BASKET_ENTRIES = 4096, BASKET_HEADER_BYTES = 19, BASKET_BYTES = 32000, OFFSET_TABLE = 1000 };
/* A pointer to an object that was written before is its place in the record, plus this. */
enum { REFERENCE_SHIFT = 2 };
static const uint64_t NO_LIMIT = 1000000000000;
static const char HIT_COUNT[] = "nhits";

typedef struct {
    uint64_t at, bytes;
} Basket;

typedef struct {
    const NpzArray *array; /* NULL: the number of hits */
    bool per_hit;
    Basket *baskets;
    uint64_t bytes;
    size_t leaf; /* the reference to it */
} Branch;

static uint64_t basket_count(const RootTree *tree) { return (tree->entries + BASKET_ENTRIES - 1) / BASKET_ENTRIES; }
static uint64_t first_entry(const RootTree *tree, uint64_t basket) {
    return basket * BASKET_ENTRIES < tree->entries ? basket * BASKET_ENTRIES : tree->entries;
}
static const char *name_of(const Branch *branch) { return branch->array ? branch->array->name : HIT_COUNT; }
static const char *type_of(const Branch *branch) { return branch->array ? branch->array->type : "i4"; }
static int size_of(const Branch *branch) { return type_of(branch)[1] - '0'; }
static uint32_t width_of(const Branch *branch) { return branch->array ? branch->array->width : 1; }

static uint64_t first_value(const RootTree *tree, const Branch *branch, uint64_t entry) {
    return branch->per_hit ? tree->hit_offset[entry] : entry * width_of(branch);
}

static uint64_t hit_count(const RootTree *tree, uint64_t entry) {
    return tree->hit_offset[entry + 1] - tree->hit_offset[entry];
}

/* Where entries differ in length, a table of their places follows the values. */
static Basket put_basket(RootFile *file, const RootTree *tree, const Branch *branch, uint64_t from, uint64_t to) {
    const uint64_t first = first_value(tree, branch, from), end = first_value(tree, branch, to), size = size_of(branch);
    RootKey key = {"TBasket", name_of(branch), tree->name, .at = file->end, .header_bytes = BASKET_HEADER_BYTES};
    const size_t head = root_key_bytes(&key);
    key.stored_bytes = key.object_bytes = (end - first) * size + (branch->per_hit ? 4 * (to - from + 2) : 0);
    RootBuffer basket = {0};
    root_put_key(&basket, &key);
    root_put_integer(&basket, 2, 3); /* version */
    root_put_integer(&basket, 4, head + key.object_bytes);
    root_put_integer(&basket, 4, branch->per_hit ? to - from + 1 : size * width_of(branch));
    root_put_integer(&basket, 4, to - from);
    root_put_integer(&basket, 4, head + (end - first) * size);
    root_put_integer(&basket, 1, 0); /* the values follow the header */
    if (!branch->array)
        for (uint64_t entry = from; entry < to; entry++) root_put_integer(&basket, 4, hit_count(tree, entry));
    else if (end > first)
        root_put_values(&basket, (int)size, (const char *)branch->array->data + first * size, end - first);
    if (branch->per_hit) {
        root_put_integer(&basket, 4, to - from + 1);
        for (uint64_t entry = from; entry < to; entry++)
            root_put_integer(&basket, 4, head + (tree->hit_offset[entry] - first) * size);
        root_put_integer(&basket, 4, 0);
    }
    root_append(file, &basket);
    return (Basket){key.at, file->end - key.at};
}

static void put_integers(RootBuffer *buffer, int bytes, const uint64_t *values, int count) {
    for (int i = 0; i < count; i++) root_put_integer(buffer, bytes, values[i]);
}

static void put_no_features(RootBuffer *buffer) {
    const size_t start = root_begin(buffer, 0);
    root_put_integer(buffer, 4, ROOT_FEATURES_CHECKSUM); /* which stands for the version */
    root_put_integer(buffer, 1, 0);
    root_end(buffer, start);
}

/* "param[5]" */
static String shape_of(const Branch *branch) {
    if (branch->per_hit) return string_format("%s[%s]", name_of(branch), HIT_COUNT);
    return width_of(branch) > 1 ? string_format("%s[%u]", name_of(branch), width_of(branch))
                                : string_format("%s", name_of(branch));
}

static char leaf_letter(const Branch *branch) { return "FBI"[*type_of(branch) == 'f' ? 0 : 1 + (size_of(branch) > 1)]; }

/* ROOT sizes its buffers for the hits by the maximum of the leaf that counts them. */
static void put_leaf(RootBuffer *buffer, const RootTree *tree, const Branch *branch, const Branch *counter) {
    uint64_t most = 0;
    for (uint64_t entry = 0; branch == counter && entry < tree->entries; entry++)
        if (hit_count(tree, entry) > most) most = hit_count(tree, entry);
    const size_t pointer = root_begin_pointer(buffer, string_format("TLeaf%c", leaf_letter(branch)).text);
    const size_t start = root_begin(buffer, 1), base = root_begin(buffer, 2);
    root_put_named(buffer, name_of(branch), shape_of(branch).text, 0);
    put_integers(buffer, 4, (uint64_t[]){width_of(branch), (uint64_t)size_of(branch), 0}, 3);
    put_integers(buffer, 1, (uint64_t[]){branch == counter, *type_of(branch) == 'u'}, 2);
    root_put_integer(buffer, 4, branch->per_hit ? counter->leaf : 0);
    root_end(buffer, base);
    put_integers(buffer, size_of(branch), (uint64_t[]){0, most}, 2);
    root_end(buffer, start);
    root_end(buffer, pointer);
}

/* The tables have one entry more than there are baskets. Each opens with a byte that says that it is there. */
static void put_basket_tables(RootBuffer *buffer, const RootTree *tree, const Branch *branch) {
    const uint64_t count = basket_count(tree);
    root_put_integer(buffer, 1, 1);
    for (uint64_t i = 0; i <= count; i++) root_put_integer(buffer, 4, branch->baskets[i].bytes);
    root_put_integer(buffer, 1, 1);
    for (uint64_t i = 0; i <= count; i++) root_put_integer(buffer, 8, first_entry(tree, i));
    root_put_integer(buffer, 1, 1);
    for (uint64_t i = 0; i <= count; i++) root_put_integer(buffer, 8, branch->baskets[i].at);
}

static void put_branch(RootBuffer *buffer, const RootTree *tree, Branch *branch, const Branch *counter, size_t head) {
    const int letter = leaf_letter(branch) + (*type_of(branch) == 'u' ? 'a' - 'A' : 0);
    const size_t pointer = root_begin_pointer(buffer, "TBranch"), start = root_begin(buffer, 13);
    root_put_named(buffer, name_of(branch), string_format("%s/%c", shape_of(branch).text, letter).text, 0);
    root_put_fill(buffer);
    put_integers(buffer, 4, (uint64_t[]){0, BASKET_BYTES, branch->per_hit ? OFFSET_TABLE : 0, basket_count(tree)}, 4);
    root_put_integer(buffer, 8, tree->entries);
    put_no_features(buffer);
    put_integers(buffer, 4, (uint64_t[]){0, basket_count(tree) + 1, 0}, 3);
    put_integers(buffer, 8, (uint64_t[]){tree->entries, 0, branch->bytes, branch->bytes}, 4);
    root_end(buffer, root_begin_array(buffer, 0)); /* no branches of its own */
    const size_t leaves = root_begin_array(buffer, 1);
    branch->leaf = head + buffer->size + REFERENCE_SHIFT;
    put_leaf(buffer, tree, branch, counter);
    root_end(buffer, leaves);
    root_end(buffer, root_begin_array(buffer, 0)); /* no baskets in memory */
    put_basket_tables(buffer, tree, branch);
    root_put_string(buffer, ""); /* they are in this file */
    root_end(buffer, start);
    root_end(buffer, pointer);
}

/* `head` is the size of its key. The first branch counts the hits. */
static void put_tree(RootBuffer *buffer, const RootTree *tree, Branch *branches, size_t count, size_t head) {
    enum { SCAN_LINES = 25, ESTIMATE = 1000000 };
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += branches[i].bytes;
    const size_t start = root_begin(buffer, 20);
    root_put_named(buffer, tree->name, tree->title, 0);
    root_put_style(buffer);
    put_integers(buffer, 8, (uint64_t[]){tree->entries, bytes, bytes, 0, 0}, 5);
    root_put_double(buffer, 1);
    put_integers(buffer, 4, (uint64_t[]){0, SCAN_LINES, 0, OFFSET_TABLE, 0}, 5);
    put_integers(buffer, 8, (uint64_t[]){NO_LIMIT, NO_LIMIT, 0, 0, BASKET_ENTRIES, ESTIMATE}, 6);
    root_put_integer(buffer, 2, 0); /* two absent tables of ranges of entries */
    put_no_features(buffer);
    const size_t all_branches = root_begin_array(buffer, count);
    for (size_t i = 0; i < count; i++) put_branch(buffer, tree, &branches[i], branches, head);
    root_end(buffer, all_branches);
    const size_t all_leaves = root_begin_array(buffer, count);
    for (size_t i = 0; i < count; i++) root_put_integer(buffer, 4, branches[i].leaf);
    root_end(buffer, all_leaves);
    put_integers(buffer, 4, (uint64_t[7]){0}, 7); /* no aliases, index, friends, user's data or references */
    root_end(buffer, start);
}

static void put_records(RootFile *file, RootBuffer *keys, const void *content) {
    const RootTree *tree = content;
    const size_t count = 1 + (size_t)tree->array_count, room = basket_count(tree) + 1;
    Branch *branches = calloc(count, sizeof *branches);
    Basket *baskets = calloc(count * room, sizeof *baskets);
    file->failed |= !branches || !baskets;
    for (size_t i = 0; !file->failed && i < count; i++) {
        Branch *branch = &branches[i];
        *branch = (Branch){.array = i ? &tree->arrays[i - 1] : NULL,
                           .per_hit = i >= count - (size_t)tree->hit_array_count,
                           .baskets = baskets + i * room};
        for (uint64_t k = 0; k < basket_count(tree); k++) {
            branch->baskets[k] = put_basket(file, tree, branch, first_entry(tree, k), first_entry(tree, k + 1));
            branch->bytes += branch->baskets[k].bytes;
        }
    }
    RootKey key = {.class_name = "TTree", .name = tree->name, .title = tree->title, .at = file->end};
    RootBuffer object = {0};
    if (!file->failed) put_tree(&object, tree, branches, count, root_key_bytes(&key));
    root_put_record(file, &key, &object, true);
    root_put_integer(keys, 4, 1);
    root_put_key(keys, &key);
    free(branches);
    free(baskets);
}

bool root_write_tree(FILE *file, const char *file_name, const RootTree *tree, TpcError *error) {
    return root_write_file(file, file_name, (RootContent){put_records, tree, ROOT_TREES}, error);
}
