// The searches of a BVH.
#include <endian.h>
#include <float.h>
#include <string.h>

#include "base/assert.h"
#include "base/cache.h"
#include "base/pool.h"
#include "base/wide.h"
#include "geometry/bvh/bvh_node.h"

enum {
    WAVE = 96,
    AHEAD = 24, ///< Nodes of a wave, whose tests take about as long as a fetch from memory.
};

_Static_assert(WAVE % sizeof(uint64_t) == 0, "a wave's masks are read a word at a time");
_Static_assert(VL_MAX_NEAR_ITEMS > WAVE * WIDTH, "the list holds all that one wave can find");

/// A box, or a segment with a margin. Along each axis, the segment enters a child's box at
/// (near side - entry) * rate and leaves it at (far side - exit) * rate.
typedef struct query {
    float entry[3], exit[3]; ///< For a box, its high and its low corner.
    float rate[3];
    uint32_t near[3], far[3]; ///< Where in a node those sides are, in bytes.
} query;

// The next two are plain loops, which the compiler turns into whichever lanes it has.

VL_LANES_INLINE unsigned children_in_box(const node *n, const query *p)
{
    int32_t hits[WIDTH];
#pragma GCC unroll 1 // Once unrolled, it would not be put in lanes.
    for (int i = 0; i < WIDTH; i++) {
        int32_t hit = n->children[i] != 0;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            hit &=
                (n->sides[0][axis][i] <= p->entry[axis]) & (n->sides[1][axis][i] >= p->exit[axis]);
        hits[i] = -hit;
    }
    return vl_sign_bits(hits);
}

VL_LANES_INLINE float crossing(const node *n, uint32_t sides, int i, float from, float rate)
{
    return (((const float *)((const char *)n + sides))[i] - from) * rate;
}

/// The slab test. A missing child has an empty box, whose exit is at minus infinity.
VL_LANES_INLINE unsigned children_along(const node *n, const query *p)
{
    int32_t hits[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
        float first = crossing(n, p->near[0], i, p->entry[0], p->rate[0]);
        float last = crossing(n, p->far[0], i, p->exit[0], p->rate[0]);
#pragma GCC unroll 2
        for (int axis = 1; axis < 3; axis++) {
            const float in = crossing(n, p->near[axis], i, p->entry[axis], p->rate[axis]);
            const float out = crossing(n, p->far[axis], i, p->exit[axis], p->rate[axis]);
            first = first > in ? first : in;
            last = last < out ? last : out;
        }
        hits[i] = -((first <= last) & (first <= 1) & (last >= 0));
    }
    return vl_sign_bits(hits);
}

VL_LANES_INLINE void search(const node *nodes, query p, bool is_box, vl_item_visitor *visit,
                            void *context)
{
    enum { ITEMS_PER_POLL = 64 }; // Whatever takes quadratic time does so in a search.
    uint32_t stack[STACK], top = 0, visited = 0;
    for (const node *n = nodes;; n = &nodes[stack[--top]]) {
        unsigned hits = is_box ? children_in_box(n, &p) : children_along(n, &p);
        for (; hits; hits &= hits - 1) {
            const uint32_t child = n->children[__builtin_ctz(hits)];
            if (child & ITEM) {
                if (++visited % ITEMS_PER_POLL == 0) vl_poll_cancellation();
                if (!visit(context, child & ~ITEM)) return;
                continue;
            }
            VL_ASSERT(top < STACK);
            stack[top++] = child;
            vl_prefetch(&nodes[child], sizeof(node));
        }
        if (top == 0) return;
    }
}

VL_LANES_INLINE void search_box(const node *nodes, const vl_aabb *box, vl_item_visitor *visit,
                                void *context)
{
    // Rounding keeps order, so boxes that touch as doubles still do as floats.
    const query p = {.entry = {box->high.x, box->high.y, box->high.z},
                     .exit = {box->low.x, box->low.y, box->low.z}};
    search(nodes, p, true, visit, context);
}

VL_LANES_INLINE void set_segment_query(query *p, const vl_vec3 *from, const vl_vec3 *to,
                                       double margin)
{
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const double start = vl_component(*from, axis), travel = vl_component(*to, axis) - start;
        // The slack covers every rounding of the test, and the least travel spares it 0 / 0.
        const double slack = 4 * FLT_EPSILON * (fabs(start) + fabs(travel) + margin) + 1e-12;
        const double lead = copysign(margin + slack, travel);
        const uint32_t backward = signbit(travel) != 0, row = WIDTH * sizeof(float);
        p->near[axis] = (3 * backward + axis) * row;
        p->far[axis] = (3 * (1 - backward) + axis) * row;
        p->entry[axis] = (float)(start + lead);
        p->exit[axis] = (float)(start - lead);
        p->rate[axis] = 1 / (float)copysign(vl_max(fabs(travel), 1e-20), travel);
    }
}

VL_LANES_INLINE void search_segment(const node *nodes, const vl_vec3 *from, const vl_vec3 *to,
                                    double margin, vl_item_visitor *visit, void *context)
{
    query p;
    set_segment_query(&p, from, to, margin);
    search(nodes, p, false, visit, context);
}

/// Many searches traverse their trees together, a wave of nodes at a time. No test in a wave waits
/// for another or branches, and the next wave's nodes are on their way from memory meanwhile.
typedef struct traversal {
    query queries[VL_MAX_LINES];
    const node *nodes[VL_MAX_LINES];
    uint32_t top, found;
    vl_near_item pairs[VL_MAX_NEAR_ITEMS];
    /// Nodes still to be tested. It stays in order of depth, and so holds at most one wave's
    /// children of each.
    vl_near_item stack[STACK * WAVE];
} traversal;

/// The nodes that are tested together. Each has a byte of the masks, with a bit for each child.
typedef struct wave {
    uint32_t count, lines[WAVE];
    const node *nodes[WAVE];
    uint8_t node_hits[WAVE], item_hits[WAVE];
} wave;

/// Appends the children that are in `masks` to a list, and returns its new end.
VL_LANES_INLINE vl_near_item *list_children(const wave *w, const uint8_t *masks, vl_near_item *end)
{
    for (uint32_t first = 0; first < w->count; first += sizeof(uint64_t)) {
        uint64_t bits = 0;
        memcpy(&bits, &masks[first], sizeof bits);
        for (bits = le64toh(bits); bits; bits &= bits - 1) {
            const uint32_t bit = __builtin_ctzll(bits), i = first + bit / WIDTH;
            *end++ = (vl_near_item){w->lines[i], w->nodes[i]->children[bit % WIDTH] & ~ITEM};
        }
    }
    return end;
}

VL_LANES_INLINE void test_wave(traversal *d)
{
    wave w;
    const uint32_t count = w.count = d->top < WAVE ? d->top : WAVE;
    vl_near_item *const base = d->stack + d->top - count;
    // The masks are read a word at a time, and the tests may not fill the last.
    const uint32_t last_word = (count - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    memset(&w.node_hits[last_word], 0, sizeof(uint64_t));
    memset(&w.item_hits[last_word], 0, sizeof(uint64_t));
    for (uint32_t i = 0; i < count; i++) {
        w.lines[i] = base[i].line;
        w.nodes[i] = &d->nodes[base[i].line][base[i].item];
        if (i < AHEAD) vl_prefetch(w.nodes[i], sizeof(node));
    }
    for (uint32_t i = 0; i < count; i++) {
        if (i + AHEAD < count) vl_prefetch(w.nodes[i + AHEAD], sizeof(node));
        const uint32_t line = w.lines[i];
        const node *n = w.nodes[i];
        const unsigned hits = children_along(n, &d->queries[line]);
        const unsigned items = vl_sign_bits(n->children);
        w.node_hits[i] = (uint8_t)(hits & ~items);
        w.item_hits[i] = (uint8_t)(hits & items);
    }
    const vl_near_item *top = list_children(&w, w.node_hits, base);
    d->top = (uint32_t)(top - d->stack);
    d->found = (uint32_t)(list_children(&w, w.item_hits, d->pairs + d->found) - d->pairs);
}

VL_LANES_INLINE void search_lines(const vl_bvh *const *trees, const vl_padded_line *lines,
                                  uint32_t count, vl_near_items_visitor *visit, void *context)
{
    traversal d;
    for (uint32_t i = 0; i < count; i++) {
        set_segment_query(&d.queries[i], &lines[i].from, &lines[i].to, lines[i].margin);
        VL_ASSERT(trees[i]->nodes.count > 0);
        d.nodes[i] = trees[i]->nodes.items;
        d.stack[i] = (vl_near_item){i, 0};
    }
    for (d.top = count; d.top > 0;) {
        for (d.found = 0; d.top > 0 && d.found + WAVE * WIDTH < VL_MAX_NEAR_ITEMS;)
            test_wave(&d);
        if (d.found > 0 && !visit(context, d.pairs, d.found)) return;
        if (d.top > 0) vl_poll_cancellation();
    }
}

/// Lowers `clearance`. A box that is not much nearer than the nearest so far is not opened, which
/// keeps the search short high over a wide mesh.
VL_LANES_INLINE void search_nearest(const node *nodes, const vl_vec3 *point,
                                    vl_item_distance *distance_of, void *context, double *clearance)
{
    static const float SHARE = 0.8F;
    struct {
        uint32_t node;
        float square;
    } stack[STACK];
    const float at[] = {(float)point->x, (float)point->y, (float)point->z};
    float limit = (float)(*clearance * *clearance);
    stack[0].node = 0, stack[0].square = 0;
    for (uint32_t top = 1; top-- > 0;) {
        if (stack[top].square >= limit) continue;
        if (distance_of && (stack[top].node & ITEM)) {
            const double distance = vl_max(distance_of(context, stack[top].node & ~ITEM), 0);
            limit = (float)vl_min(limit, distance * distance);
            continue;
        }
        const node *n = &nodes[stack[top].node];
        wide squares = wide_of(0);
        WIDE_EACH(axis, 3)
        {
            const wide low = *(const wide *)n->sides[0][axis],
                       high = *(const wide *)n->sides[1][axis];
            const wide gap =
                wide_max(wide_max(low - wide_of(at[axis]), wide_of(at[axis]) - high), wide_of(0));
            squares += gap * gap;
        }
        const wide excess = squares - wide_of(limit);
        const uint32_t first = top;
        for (unsigned near = vl_sign_bits(&excess); near; near &= near - 1) {
            const int i = __builtin_ctz(near);
            if ((n->children[i] & ITEM) && !distance_of) {
                limit = (float)vl_min(limit, SHARE * SHARE * squares[i]);
                continue;
            }
            uint32_t place = top++; // The nearest goes on top.
            for (; place > first && stack[place - 1].square < squares[i]; place--)
                stack[place] = stack[place - 1];
            stack[place].node = n->children[i], stack[place].square = squares[i];
        }
    }
    *clearance =
        sqrt((double)limit) * (1 - 4 * FLT_EPSILON) - 2 * FLT_EPSILON * vl_longest_side(*point);
}

VL_LANES_DISPATCH(nearest, search_nearest,
                  (const node *nodes, const vl_vec3 *point, vl_item_distance *distance_of,
                   void *context, double *clearance),
                  (nodes, point, distance_of, context, clearance))
VL_LANES_DISPATCH(along_many, search_lines,
                  (const vl_bvh *const *trees, const vl_padded_line *lines, uint32_t count,
                   vl_near_items_visitor *visit, void *context),
                  (trees, lines, count, visit, context))
VL_LANES_DISPATCH(in_box, search_box,
                  (const node *nodes, const vl_aabb *box, vl_item_visitor *visit, void *context),
                  (nodes, box, visit, context))
VL_LANES_DISPATCH(along, search_segment,
                  (const node *nodes, const vl_vec3 *from, const vl_vec3 *to, double margin,
                   vl_item_visitor *visit, void *context),
                  (nodes, from, to, margin, visit, context))

void vl_bvh_in_box(const vl_bvh *tree, vl_aabb box, vl_item_visitor *visit, void *context)
{
    if (tree->nodes.count) in_box(tree->nodes.items, &box, visit, context);
}

void vl_bvh_along(const vl_bvh *tree, vl_vec3 from, vl_vec3 to, double margin,
                  vl_item_visitor *visit, void *context)
{
    if (tree->nodes.count) along(tree->nodes.items, &from, &to, margin, visit, context);
}

double vl_bvh_clearance(const vl_bvh *tree, vl_vec3 point, double enough,
                        vl_item_distance *distance_of, void *context)
{
    // A square that overflows a float, or is NaN, would make a node's empty places look near.
    if (!(vl_dot(point, point) + enough * enough < FLT_MAX / 4)) return 0;
    if (tree->nodes.count) nearest(tree->nodes.items, &point, distance_of, context, &enough);
    return enough;
}

void vl_bvh_along_many(const vl_bvh *const *trees, const vl_padded_line *lines, uint32_t count,
                       vl_near_items_visitor *visit, void *context)
{
    VL_ASSERT(count <= VL_MAX_LINES);
    along_many(trees, lines, count, visit, context);
}

void vl_bvh_cover(const vl_bvh *tree, double size, vl_box_visitor *visit, void *context)
{
    uint32_t stack[STACK] = {0};
    for (uint32_t depth = tree->nodes.count > 0; depth > 0;) {
        const node *n = &tree->nodes.items[stack[--depth]];
        for (int i = 0; i < WIDTH; i++) {
            if (n->children[i] == 0) continue;
            const vl_aabb box = {{n->sides[0][0][i], n->sides[0][1][i], n->sides[0][2][i]},
                                 {n->sides[1][0][i], n->sides[1][1][i], n->sides[1][2][i]}};
            if ((n->children[i] & ITEM) || vl_longest_side(vl_sub(box.high, box.low)) <= size)
                visit(context, box);
            else
                stack[depth++] = n->children[i];
        }
    }
}
