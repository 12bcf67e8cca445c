// Searching the grid, in stages that each run over all the chords with hardly a branch: find each
// chord's cell, compare it with the cell's sixteen boxes at once, then hold the few matches against
// the bodies' own boxes. Every test errs on the side of a match.
#include "base/lanes.h"
#include "world/bodies/bodies.h"
#include "world/projectiles/grid.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum { MOST_STRIDES = 8 }; // A chord that is more cells long than this asks the trees.

/// Where the chords are in the grid. A key's bytes are to be compared with a page's bounds.
typedef struct places {
    uint32_t cell[VL_BLOCK];
    uint32_t high_key[VL_BLOCK], low_key[VL_BLOCK]; ///< The high x, y, z; 255 minus the low ones.
    uint32_t too_long[VL_BLOCK];                    ///< 0 if one cell will do; else the link's bit.
    float margin[VL_BLOCK];                         ///< With room for rounding.
} places;

typedef struct search {
    vl_world *world;
    vl_grid *grid;
    const vl_chords *chords;
    vl_arena *arena;
    vl_candidates *found;
    uint32_t chord;
    places places;
} search;

static inline float safe_margin(const vl_chords *c, uint32_t i)
{
    const float size = fabsf(c->middle[0][i]) + fabsf(c->middle[1][i]) + fabsf(c->middle[2][i]) +
                       fabsf(c->half[0][i]) + fabsf(c->half[1][i]) + fabsf(c->half[2][i]);
    return c->margin[i] + (float)VL_FLOAT_SLACK * (size + c->margin[i] + 1);
}

typedef struct span {
    int32_t low, high;
} span;

static inline span span_of(float middle, float reach, float scale, int32_t cells)
{
    const float top = (float)(cells * VL_CELL - 1);
    float low = (middle - reach) * scale, high = (middle + reach) * scale;
    low = low > 0 ? low : 0;
    high = high > 0 ? high : 0;
    return (span){(int32_t)(low < top ? low : top), (int32_t)(high < top ? high : top)};
}

static inline void place(places *p, uint32_t i, const int32_t cells[3], span x, span y, span z)
{
    const int32_t corner = ~(VL_CELL - 1);
    p->cell[i] = ((uint32_t)z.low / VL_CELL * cells[1] + (uint32_t)y.low / VL_CELL) * cells[0] +
                 (uint32_t)x.low / VL_CELL;
    p->high_key[i] = (uint32_t)(x.high - (x.low & corner)) |
                     (uint32_t)(y.high - (y.low & corner)) << 8 |
                     (uint32_t)(z.high - (z.low & corner)) << 16;
    p->low_key[i] = ~((x.low & ~corner) | (y.low & ~corner) << 8 | (z.low & ~corner) << 16);
    p->too_long[i] = ((x.high - x.low) | (y.high - y.low) | (z.high - z.low)) & corner ? 1U << VL_LINK : 0;
}

VL_LANES_INLINE void locate_lanes(const vl_grid *grid, const vl_chords *restrict c, uint32_t count,
                                  places *restrict p)
{
    const float scale = grid->scale;
    const int32_t cells[3] = {grid->cells[0], grid->cells[1], grid->cells[2]};
    const uint32_t lanes = (count + 7) & ~7U;
    for (size_t i = 0; i < lanes; i++) {
        const float margin = p->margin[i] = safe_margin(c, i);
        place(p, i, cells, span_of(c->middle[0][i], fabsf(c->half[0][i]) + margin, scale, cells[0]),
              span_of(c->middle[1][i], fabsf(c->half[1][i]) + margin, scale, cells[1]),
              span_of(c->middle[2][i], fabsf(c->half[2][i]) + margin, scale, cells[2]));
    }
}

/// A bit for each entry whose bounds are all within the keys.
typedef uint32_t matcher(const vl_page *page, uint32_t high_key, uint32_t low_key);

static inline uint32_t match_baseline(const vl_page *page, uint32_t high_key, uint32_t low_key)
{
    typedef uint8_t bytes __attribute__((vector_size(VL_PAGE), aligned(1), may_alias));
    typedef uint64_t words __attribute__((vector_size(VL_PAGE)));
    const bytes *bounds = (const bytes *)page->bounds;
    bytes within = ~(bytes){0};
    for (int a = 0; a < 3; a++)
        within &= (bytes)((bounds[a] <= (uint8_t)(high_key >> 8 * a)) &
                          (bounds[3 + a] <= (uint8_t)(low_key >> 8 * a)));
    // The product gathers the low bit of each byte into the top byte.
    const words gathered = ((words)within & 0x0101010101010101U) * 0x0102040810204080U >> 56;
    return (uint32_t)(gathered[0] | gathered[1] << 8);
}

#if defined(__x86_64__)
/// How far each bound of two rows exceeds its byte of the key.
VL_AVX2 static inline __m256i excess(const uint8_t *rows, __m256i key, char first, char second)
{
    const __m256i spread = _mm256_set_m128i(_mm_set1_epi8(second), _mm_set1_epi8(first));
    return _mm256_subs_epu8(_mm256_loadu_si256((const __m256i *)rows),
                            _mm256_shuffle_epi8(key, spread));
}

VL_AVX2 static inline uint32_t match_avx2(const vl_page *page, uint32_t high_key, uint32_t low_key)
{
    const uint8_t *rows = (const uint8_t *)page;
    const __m256i key =
        _mm256_blend_epi32(_mm256_set1_epi32((int)high_key), _mm256_set1_epi32((int)low_key), 0xaa);
    const __m256i over =
        excess(rows, key, 0, 1) | excess(rows + 32, key, 2, 4) | excess(rows + 64, key, 5, 6);
    const uint32_t within = _mm256_movemask_epi8(_mm256_cmpeq_epi8(over, _mm256_setzero_si256()));
    return within & within >> 16;
}
#else
#define match_avx2 match_baseline
#endif

static bool add_candidate(void *context, uint32_t body)
{
    search *s = context;
    *vl_array_push(s->arena, s->found) = (vl_candidate){s->chord, body};
    return true;
}

static vl_vec3 chord_vector(const float rows[3][VL_BLOCK], uint32_t i)
{
    return (vl_vec3){rows[0][i], rows[1][i], rows[2][i]};
}

// Updating the trees costs more than a whole storm of moving targets is worth, so it waits until
// some chord needs them.
static void search_trees(search *s)
{
    vl_grid *grid = s->grid;
    if (!grid->trees_ready) {
        pthread_mutex_lock(&grid->trees_lock);
        if (!grid->trees_ready) vl_bodies_index(s->world);
        grid->trees_ready = true;
        pthread_mutex_unlock(&grid->trees_lock);
    }
    const vl_vec3 middle = vl_add(grid->origin, chord_vector(s->chords->middle, s->chord));
    const vl_vec3 half = chord_vector(s->chords->half, s->chord);
    vl_bodies_along(s->world, vl_sub(middle, half), vl_add(middle, half),
                    safe_margin(s->chords, s->chord), add_candidate, s);
}

/// Adds the matches on a cell's pages, given those on its first. False if the cell is too crowded
/// to have listed everything.
VL_LANES_INLINE bool walk_cell(search *s, uint32_t matches, matcher *match)
{
    const vl_grid *grid = s->grid;
    const uint32_t chord = s->chord;
    for (uint32_t page = s->places.cell[chord];;) {
        vl_array_reserve(s->arena, s->found, s->found->count + VL_PAGE);
        const uint16_t *entries = grid->pages.items[page].entries;
        vl_candidate *next = s->found->items + s->found->count;
        for (uint32_t rest = matches & ~(1U << VL_LINK); rest; rest &= rest - 1)
            *next++ = (vl_candidate){chord, entries[__builtin_ctz(rest)]};
        s->found->count = (uint32_t)(next - s->found->items);
        if (!(matches >> VL_LINK)) return true;
        if (entries[VL_LINK] == VL_CROWDED) return false;
        page = grid->lists.count + entries[VL_LINK];
        matches =
            match(&grid->pages.items[page], s->places.high_key[chord], s->places.low_key[chord]);
    }
}

/// Drops from the candidates after `fresh` those that are already among the ones from `first`.
static void drop_repeats(vl_candidates *found, uint32_t first, uint32_t fresh)
{
    enum { COMPARED = 32 }; // A repeat costs only time, so looking for them must not cost more.
    const uint32_t last = fresh < first + COMPARED ? fresh : first + COMPARED;
    for (uint32_t i = found->count; i-- > fresh;) {
        bool repeated = false;
        for (uint32_t k = first; k < last; k++)
            repeated |= found->items[k].body == found->items[i].body;
        if (repeated) vl_array_swap_remove(found, i);
    }
}

/// Searches for a long chord in strides that each fit a cell. False if it takes the trees.
static bool walk_in_strides(search *s)
{
    const vl_grid *grid = s->grid;
    const uint32_t i = s->chord, first = s->found->count;
    const vl_vec3 half = vl_abs(chord_vector(s->chords->half, i));
    const double room = (VL_CELL - 2) / grid->scale - 2 * s->places.margin[i];
    const double needed = 2 * vl_max(half.x, vl_max(half.y, half.z)) / room;
    if (!(room > 0 && needed < MOST_STRIDES)) return false;
    const int strides = (int)needed + 1;
    for (int k = 0; k < strides; k++) {
        span spans[3];
        for (int a = 0; a < 3; a++) {
            const float step = s->chords->half[a][i] / (float)strides;
            spans[a] = span_of(s->chords->middle[a][i] + step * (float)(2 * k + 1 - strides),
                               fabsf(step) + s->places.margin[i], grid->scale, grid->cells[a]);
        }
        place(&s->places, i, grid->cells, spans[0], spans[1], spans[2]);
        const uint32_t fresh = s->found->count;
        const uint32_t matches = match_baseline(&grid->pages.items[s->places.cell[i]],
                                                s->places.high_key[i], s->places.low_key[i]);
        if (s->places.too_long[i] || !walk_cell(s, matches, match_baseline)) return false;
        drop_repeats(s->found, first, fresh);
    }
    return true;
}

typedef int32_t i32x4 __attribute__((vector_size(16)));

static inline vl_f32x4 magnitude(vl_f32x4 v)
{
    return (vl_f32x4)((i32x4)v & INT32_MAX);
}

/// y, z, x
static inline vl_f32x4 roll(vl_f32x4 v)
{
    return __builtin_shufflevector(v, v, 1, 2, 0, 3);
}

static inline vl_f32x4 in_axes(const vl_target *t, const float rows[3][VL_BLOCK], uint32_t i)
{
    return t->from_x * rows[0][i] + t->from_y * rows[1][i] + t->from_z * rows[2][i];
}

// A segment misses a box if they are apart along one of the box's axes, or along the cross product
// of the segment with one.
VL_LANES_INLINE bool may_touch(const search *s, vl_candidate candidate)
{
    const vl_chords *c = s->chords;
    const uint32_t i = candidate.chord;
    const vl_target *t = &s->grid->targets.items[candidate.body];
    const vl_f32x4 middle = in_axes(t, c->middle, i) - t->centre - t->velocity * c->middle_time[i];
    const vl_f32x4 half = in_axes(t, c->half, i) - t->velocity * c->half_time[i];
    const vl_f32x4 box = t->half + s->places.margin[i], length = magnitude(half);
    const i32x4 apart =
        (magnitude(middle) > box + length) | (magnitude(middle * roll(half) - roll(middle) * half) >
                                              box * roll(length) + roll(box) * length);
#if defined(__x86_64__)
    return _mm_movemask_ps((__m128)apart) == 0;
#else
    return !(apart[0] | apart[1] | apart[2]);
#endif
}

static inline void prefetch_page(const vl_page *page)
{
    __builtin_prefetch(page->bounds);
    __builtin_prefetch(page->entries);
}

// Each stage only reads, or only files what an earlier one found. Where a store's address hangs on a
// slow load, every load after it may have to wait.

/// Sets a bit in `near` for each chord that matches anything.
VL_LANES_INLINE void match_cells(const search *s, uint32_t count, matcher *match, uint32_t *restrict matches,
                                 uint64_t *restrict near)
{
    const places *p = &s->places;
    const vl_page *pages = s->grid->pages.items;
    for (uint32_t i = 0; i < count; i++)
        prefetch_page(&pages[p->cell[i]]);
    for (uint32_t word = 0; word * 64 < count; word++) {
        uint64_t bits = 0;
        for (uint32_t i = count < word * 64 + 64 ? count : word * 64 + 64; i-- > word * 64;) {
            matches[i] = match(&pages[p->cell[i]], p->high_key[i], p->low_key[i]) | p->too_long[i];
            bits = 2 * bits + (matches[i] != 0);
        }
        near[word] = bits;
    }
}

/// For a chord that is too long for one cell, or whose cell has more than one page.
VL_LANES_INLINE void walk_further(search *s, uint32_t chord, uint32_t matches, matcher *match)
{
    const uint32_t before = s->found->count;
    s->chord = chord;
    if (s->places.too_long[chord] ? walk_in_strides(s) : walk_cell(s, matches, match)) return;
    s->found->count = before;
    search_trees(s);
}

VL_LANES_INLINE void list_matches(search *s, uint32_t count, matcher *match, const uint32_t *matches,
                                  const uint64_t *near)
{
    vl_candidates *found = s->found;
    const vl_page *pages = s->grid->pages.items;
    vl_array_reserve(s->arena, found, count * VL_PAGE);
    vl_candidate *next = found->items;
    for (uint32_t word = 0; word * 64 < count; word++) {
        for (uint64_t bits = near[word]; bits; bits &= bits - 1) {
            const uint32_t i = word * 64 + __builtin_ctzll(bits);
            if (matches[i] >> VL_LINK) {
                found->count = (uint32_t)(next - found->items);
                walk_further(s, i, matches[i], match);
                vl_array_reserve(s->arena, found, found->count + count * VL_PAGE);
                next = found->items + found->count;
                continue;
            }
            const uint16_t *entries = pages[s->places.cell[i]].entries;
            for (uint32_t rest = matches[i]; rest; rest &= rest - 1)
                *next++ = (vl_candidate){i, entries[__builtin_ctz(rest)]};
        }
    }
    found->count = (uint32_t)(next - found->items);
}

VL_LANES_INLINE void cull(search *s)
{
    vl_candidate *items = s->found->items;
    const uint32_t count = s->found->count, known = s->grid->targets.count;
    uint32_t kept = 0;
    for (uint32_t first = 0; first < count; first += 64) {
        uint64_t bits = 0;
        for (uint32_t k = count < first + 64 ? count : first + 64; k-- > first;)
            bits = 2 * bits + (items[k].body >= known || may_touch(s, items[k]));
        for (; bits; bits &= bits - 1)
            items[kept++] = items[first + __builtin_ctzll(bits)];
    }
    s->found->count = kept;
}

VL_LANES_INLINE void search_cells(search *s, uint32_t count, matcher *match)
{
    uint32_t matches[VL_BLOCK];
    uint64_t near[VL_BLOCK / 64];
    locate_lanes(s->grid, s->chords, count, &s->places);
    match_cells(s, count, match, matches, near);
    list_matches(s, count, match, matches, near);
    cull(s);
}

VL_AVX2 static void search_cells_avx2(search *s, uint32_t count)
{
    search_cells(s, count, match_avx2);
}

void vl_grid_search(vl_world *world, vl_grid *grid, const vl_chords *chords, uint32_t count,
                    vl_arena *arena, vl_candidates *found)
{
    search s; // Not initialised as a whole, because `places` is large.
    s.world = world;
    s.grid = grid;
    s.chords = chords;
    s.arena = arena;
    s.found = found;
    found->count = 0;
    if (!grid->in_use) {
        for (s.chord = 0; s.chord < count; s.chord++)
            search_trees(&s);
    } else if (vl_has_avx2()) {
        search_cells_avx2(&s, count);
    } else {
        search_cells(&s, count, match_baseline);
    }
}
