// The pattern of a vl_cholesky, and the order in which its nodes are eliminated.
#include "world/constraints/cholesky.h"

void vl_cholesky_begin(vl_cholesky *matrix, vl_arena *arena, uint32_t node_count)
{
    vl_array_resize(arena, &matrix->nodes, node_count);
    for (uint32_t i = 0; i < node_count; i++)
        matrix->nodes.items[i] = (vl_cholesky_node){.rank = VL_NONE, .first_edge = VL_NONE};
    matrix->edges.count = matrix->by_degree.count = matrix->stamp = 0;
    matrix->order.count = matrix->columns.count = 0;
}

static bool are_joined(const vl_cholesky *matrix, uint32_t a, uint32_t b)
{
    const vl_cholesky_node *nodes = matrix->nodes.items;
    const uint32_t from = nodes[a].degree < nodes[b].degree ? a : b;
    for (uint32_t e = nodes[from].first_edge; e != VL_NONE; e = matrix->edges.items[e].next)
        if (matrix->edges.items[e].to == a + b - from) return true;
    return false;
}

static void add_edge(vl_cholesky *matrix, vl_arena *arena, uint32_t from, uint32_t to)
{
    vl_cholesky_node *node = &matrix->nodes.items[from];
    *vl_array_push(arena, &matrix->edges) = (vl_cholesky_edge){to, node->first_edge};
    node->first_edge = matrix->edges.count - 1;
    node->degree++;
}

void vl_cholesky_join(vl_cholesky *matrix, vl_arena *arena, uint32_t a, uint32_t b)
{
    vl_cholesky_node *nodes = matrix->nodes.items;
    nodes[a].takes_part = a > 0;
    nodes[b].takes_part = b > 0;
    if (a == 0 || b == 0 || a == b || are_joined(matrix, a, b)) return;
    add_edge(matrix, arena, a, b);
    add_edge(matrix, arena, b, a);
}

// Gives the node an edge to each other one of the row. Its edges to what has been eliminated go.
static void fill_in(vl_cholesky *matrix, vl_arena *arena, uint32_t index, const uint32_t *row,
                    uint32_t count)
{
    vl_cholesky_node *nodes = matrix->nodes.items;
    const uint32_t stamp = nodes[index].stamp = ++matrix->stamp;
    for (uint32_t *link = &nodes[index].first_edge; *link != VL_NONE;) {
        vl_cholesky_edge *edge = &matrix->edges.items[*link];
        nodes[edge->to].stamp = stamp;
        if (nodes[edge->to].rank == VL_NONE)
            link = &edge->next;
        else
            *link = edge->next;
    }
    for (uint32_t i = 0; i < count; i++)
        if (nodes[row[i]].stamp != stamp) add_edge(matrix, arena, index, row[i]);
}

// Leaves wait their turn, so the branches of a tree are taken side by side. Then one node need not
// wait for the last one's result, and a change has fewer ancestors to reach.
static void enqueue(vl_cholesky *matrix, vl_arena *arena, uint32_t node)
{
    const uint32_t degree = matrix->nodes.items[node].degree;
    const uint32_t turn = degree == 1 ? matrix->order.count : 0;
    vl_heap_push(arena, &matrix->by_degree,
                 (vl_heap_item){.first = degree, .second = turn, .value = node});
}

// The neighbours that are left become its row, and are all joined to each other.
static void eliminate(vl_cholesky *matrix, vl_arena *arena, uint32_t index)
{
    vl_cholesky_node *nodes = matrix->nodes.items, *node = &nodes[index];
    node->rank = matrix->order.count;
    node->first = matrix->columns.count;
    *vl_array_push(arena, &matrix->order) = index;
    *vl_array_push(arena, &matrix->columns) = index;
    for (uint32_t e = node->first_edge; e != VL_NONE; e = matrix->edges.items[e].next) {
        const uint32_t to = matrix->edges.items[e].to;
        if (nodes[to].rank == VL_NONE) *vl_array_push(arena, &matrix->columns) = to;
    }
    node->count = matrix->columns.count - node->first;
    const uint32_t *row = &matrix->columns.items[node->first];
    for (uint32_t i = 1; i < node->count; i++) {
        if (node->count > 2) fill_in(matrix, arena, row[i], row + 1, node->count - 1);
        nodes[row[i]].degree--;
        enqueue(matrix, arena, row[i]);
    }
}

static void sort_row(vl_cholesky *matrix, const vl_cholesky_node *node)
{
    const vl_cholesky_node *nodes = matrix->nodes.items;
    uint32_t *row = &matrix->columns.items[node->first];
    for (uint32_t i = 2; i < node->count; i++) {
        const uint32_t column = row[i];
        uint32_t place = i;
        for (; nodes[row[place - 1]].rank > nodes[column].rank; place--)
            row[place] = row[place - 1];
        row[place] = column;
    }
}

bool vl_cholesky_order(vl_cholesky *matrix, vl_arena *arena, uint64_t budget)
{
    for (uint32_t i = 1; i < matrix->nodes.count; i++)
        if (matrix->nodes.items[i].takes_part) enqueue(matrix, arena, i);
    for (matrix->cost = 0; matrix->by_degree.count > 0;) {
        const vl_heap_item next = vl_heap_pop(&matrix->by_degree);
        const vl_cholesky_node *node = &matrix->nodes.items[next.value];
        if (node->rank != VL_NONE || node->degree != next.first) continue;
        matrix->cost += next.first * (next.first + 1) / 2;
        if (matrix->cost > budget) return false;
        eliminate(matrix, arena, next.value);
    }
    for (uint32_t i = 0; i < matrix->order.count; i++)
        sort_row(matrix, &matrix->nodes.items[matrix->order.items[i]]);
    return true;
}
