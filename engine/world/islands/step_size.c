// The length of an island's substeps, from its state alone. So the tick rate only says where they
// must end. The rates here are substeps a second.
#include "world/islands/stages.h"

// How far anything may turn in a substep, rad. The phase of a turn lags by a twelfth of the first
// one's square, and the second is as far as the means are sure to settle.
static const double TURN = 0.06, WIDEST_TURN = 0.5;
// Likewise for the phase of a spring, or of a body that tension swings about its anchors.
static const double PHASE = 0.12;

// A spring of over so many rad/s is followed only if it rings by more than this: m, and rad.
static const double STIFF_SPRING = 2000, RINGING[2] = {1e-3, 1e-2};

static const double SLOWEST_RATE = 60;
// While bodies in contact move, for a contact that sticks, slips or ends within a substep.
static const double CONTACT_RATE = 240;
// For what is only right to first order: the air, and Gauss-Seidel. A swing that is too fast to
// follow at this rate is a shiver of light links, and need only be stable.
static const double FINE_RATE = 480;
// So many times finer where a loss of energy would add up: near a bounce, whose velocities are
// interpolated, and with no friction to hide it. The latter goes with the fifth power of a substep.
static const double BOUNCING = 4, LOSSLESS = 2;
// Of its kinetic energy, what an island with no friction may lose in a second, and how many times
// that a substep may turn out to have lost and still stand.
static const double LOSS_RATE = 4e-5, WORST_EXCESS = 3;
// An island in a crowd gets so many times the substeps that it needs to be stable. Its joints close
// at any length, and the lag of its phase, up to half a percent, is lost in its damping.
static const double IN_CROWD = 2;
// Tension at a dead centre, and a loop's loss of energy, may call for so many times the rate that
// suits the motion. Both grow without bound there, so substeps that followed them would end on it.
static const double MOST_TENSE = 4, MOST_KEEPING = 32;
static const double CALM_SPEED = 0.02; // m/s

// A substep ends when a point of contact, m, or a limit, m or rad, would be this far past its stop.
static const double ARRIVAL = 1e-3;
// Of a substep, when a stop is met late; and of the time to it, where the substep then ends.
static const double LATE = 0.25, SHORT_OF = 0.85;
// How far out a joint may be left by a substep in which it reaches a motor's speed: m, and rad.
static const double BRAKING_ERROR[2] = {5e-5, 1e-3};

// Rows times substeps a second, past which accuracy gives way, and then past which the fastest
// swings are damped. Both lose energy, until the motion is slow enough.
static const double BUDGET = 2.4e6, LAST_BUDGET = 4 * BUDGET;
static const double FASTEST_RATE = 2e5;
// An island with no friction may exceed those by so many times for a moment, as when a light crank
// is flung through a dead point.
static const double BURST = 64;
// Likewise for the rows that its solutions visit, since some take many steps. One visit takes about
// a tenth of a microsecond. Past that it gets this many substeps a second.
static const double WORK_BUDGET = 3e7, SPENT_RATE = 2 * FINE_RATE;
static const double TENSE_WORK_BUDGET =
    1.5 * WORK_BUDGET; // Where tension calls for more than that.
// Even then a substep is taken again if it is so many times the stable length: when it does not
// settle, and when it does but has joints. Once this much work is done, the island is held instead.
static const double OVERRUN[2] = {1.1, 4}, LAST_WORK_BUDGET = 8 * WORK_BUDGET;

typedef struct rates {
    double accurate, stable, for_tension;
} rates;

static double rows_of(const vl_island *island)
{
    return 1.0 + island->terms.count + island->welds.count + 6.0 * island->start_manifolds.count;
}

static double work_left(const vl_island *island, double budget)
{
    const double seconds = vl_max(island->world->dt - island->began, 1 / SLOWEST_RATE);
    return budget * seconds - (double)island->system.work;
}

bool vl_island_has_work_to_spare(const vl_island *island)
{
    return work_left(island, WORK_BUDGET / 3) > 0;
}

static double fastest_rate(const vl_island *island, double work_budget)
{
    if (work_left(island, work_budget) < 0) return SPENT_RATE;
    return vl_clamp(LAST_BUDGET / rows_of(island), SPENT_RATE, FASTEST_RATE);
}

// For tension. Past the usual work it is what would use up the rest in half a step, so a tension
// that lasts leaves some for the motion.
static double lasting_rate(const vl_island *island)
{
    if (work_left(island, WORK_BUDGET) > 0) return INFINITY;
    const double cost = (double)island->system.work / (island->substeps + 1);
    return vl_max(work_left(island, TENSE_WORK_BUDGET) / cost * 2 / island->world->dt, SPENT_RATE);
}

// As a mean over the step so far, with half of the step in hand.
static bool is_within_budget(const vl_island *island)
{
    return rows_of(island) * island->substeps <
           BUDGET * (island->time - island->began + island->world->dt / 2);
}

// For one substep that is to end where something happens.
static double shortest_step(const vl_island *island)
{
    return vl_max(rows_of(island) / BUDGET, 1 / fastest_rate(island, WORK_BUDGET));
}

static void allow_for_turn(rates *r, double spin)
{
    r->accurate = vl_max(r->accurate, spin / TURN);
    r->stable = vl_max(r->stable, spin / WIDEST_TURN);
}

// How fast a spring rings, rad/s: with the bodies at its ends if that is not stiff, and otherwise
// with all of the island's mass, which those may be carrying.
static double spring_frequency(const vl_island *island, const vl_island_term *term)
{
    const double own = sqrt(term->term.strength * term->inverse_mass);
    return own <= STIFF_SPRING ? own : vl_min(own, sqrt(term->term.strength / island->mass));
}

// It goes by how a spring moves and not by its load, which a limit may be holding.
static bool rings_widely(const vl_island *island, const vl_island_joint *joint,
                         const vl_island_term *term, double frequency, bool mean)
{
    double amplitude = fabs(vl_start_rate(island, joint, term)) / frequency;
    if (mean) {
        const vl_joint_frame end[2] = {vl_island_end_frame(island, joint, 0),
                                       vl_island_end_frame(island, joint, 1)};
        amplitude = vl_max(amplitude,
                           fabs(vl_term_position(&term->term, end, joint->twist) - term->position));
    }
    return amplitude > RINGING[!vl_term_is_linear(&term->term)];
}

static void allow_for_spring(const vl_island *island, const vl_island_joint *joint,
                             vl_island_term *term, bool mean, rates *r)
{
    const double frequency = spring_frequency(island, term);
    term->rings = term->rings || frequency <= STIFF_SPRING ||
                  rings_widely(island, joint, term, frequency, mean);
    if (term->rings) r->accurate = vl_max(r->accurate, frequency / PHASE);
    r->accurate =
        vl_max(r->accurate, vl_min(term->term.damping * term->inverse_mass / PHASE, FINE_RATE));
}

static void allow_for_joint(const vl_island *island, const vl_island_joint *joint, bool mean,
                            rates *r)
{
    vl_island_term *terms = &island->terms.items[joint->first_term];
    for (vl_island_term *t = terms; t < terms + joint->term_count; t++)
        if (t->term.kind == VL_TERM_SPRING) allow_for_spring(island, joint, t, mean, r);
    allow_for_turn(r, vl_weigh_tension(island, joint, mean));
}

static void allow_for_body(const vl_island *island, const vl_island_body *body, bool mean, rates *r)
{
    const double spin = vl_length(mean ? body->mean_spin : body->start.spin);
    const double speed = vl_length(mean ? body->mean_velocity : body->start.velocity);
    if (body->body->angular_extent > 0 || body->body->first_joint != VL_NONE)
        allow_for_turn(r, spin);
    const double frequency = sqrt(body->stiffness);
    r->for_tension = vl_max(r->for_tension, frequency / VL_WIDEST_PHASE);
    r->accurate = vl_max(r->accurate, vl_min(frequency / PHASE, FINE_RATE));
    if (speed + spin * body->body->max_extent <= vl_min(CALM_SPEED, body->body->max_extent)) return;
    if (island->pairs.count > 0) r->accurate = vl_max(r->accurate, CONTACT_RATE);
    if (body->body->feels_air || body->resistance.e[0] > 0)
        r->accurate = vl_max(r->accurate, FINE_RATE);
}

static void allow_for_rims(const vl_island *island, rates *r)
{
    const vl_island_manifolds *all = &island->start_manifolds;
    for (const vl_island_manifold *m = all->items; m < all->items + all->count; m++)
        if (m->rim_rate > 0 && vl_least_gap(m) <= VL_TOUCH_GAP)
            r->accurate = vl_max(r->accurate, m->rim_rate / TURN);
}

static bool is_lossless(const vl_island *island)
{
    if (island->start_manifolds.count > 0 || vl_damps_swings(island)) return false;
    for (uint32_t i = 0; i < island->terms.count; i++) {
        const vl_joint_term *term = &island->terms.items[i].term;
        if (term->kind == VL_TERM_MOTOR || term->damping > 0) return false;
    }
    return island->system.method == VL_DIRECT;
}

double vl_island_smooth_step(vl_island *island, bool mean)
{
    rates r = {island->system.method == VL_DIRECT ? SLOWEST_RATE / LOSSLESS : FINE_RATE, 0, 0};
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        body->stiffness = 0;
        body->tether = INFINITY;
    }
    for (uint32_t i = 0; i < island->joints.count; i++)
        if (!island->joints.items[i].broken && !vl_is_inner(&island->joints.items[i]))
            allow_for_joint(island, &island->joints.items[i], mean, &r);
    for (uint32_t i = 1; i < island->bodies.count; i++)
        if (vl_island_body_at(island, i)->rigid == i)
            allow_for_body(island, vl_island_body_at(island, i), mean, &r);
    allow_for_rims(island, &r);
    if (island->at_dead_centre) r.for_tension = vl_min(r.for_tension, MOST_TENSE * r.accurate);
    const double burst = island->keeping > 0 && is_within_budget(island) ? BURST : 1;
    const double fastest =
        burst * fastest_rate(island, r.for_tension > SPENT_RATE ? TENSE_WORK_BUDGET : WORK_BUDGET);
    const double followed = vl_min(fastest, lasting_rate(island));
    island->highest_frequency = r.for_tension > followed ? followed * VL_WIDEST_PHASE : INFINITY;
    island->stable_rate = r.stable = vl_max(r.stable, vl_min(r.for_tension, followed));
    if (island->in_crowd)
        r.accurate = vl_max(r.stable * IN_CROWD, CONTACT_RATE);
    else if (island->may_bounce)
        r.accurate = vl_max(r.accurate * BOUNCING, FINE_RATE);
    else if (r.accurate * LOSSLESS > SLOWEST_RATE && is_lossless(island))
        r.accurate *= LOSSLESS;
    r.accurate = vl_max(r.accurate, SLOWEST_RATE);
    if (island->system.has_loops)
        island->keeping = vl_min(island->keeping, MOST_KEEPING * r.accurate);
    r.accurate = vl_max(r.accurate, island->keeping);
    const double affordable = burst * vl_max(BUDGET / rows_of(island), FINE_RATE);
    return 1 / vl_min(vl_max(r.stable, vl_min(r.accurate, affordable)), fastest);
}

// False, for the substep to be tried again, if that is much shorter.
static bool shorten_to(vl_island *island, double h)
{
    if (h > 0.9 * island->h) return true;
    island->h = h;
    return false;
}

bool vl_island_is_stable(vl_island *island, bool settled)
{
    if (island->h * island->stable_rate <= OVERRUN[settled] ||
        (settled && island->joints.count == 0))
        return true;
    island->held = work_left(island, LAST_WORK_BUDGET) < 0;
    island->h = vl_max(1 / island->stable_rate, island->h / 16);
    return false;
}

static bool meets_limit(const vl_island *island)
{
    for (const vl_island_term *t = island->terms.items;
         t < island->terms.items + island->terms.count; t++)
        if (vl_is_limit(&t->term) && t->force != 0 &&
            vl_limit_gap(&t->term, t->position) > VL_JOINT_SLOP)
            return true;
    return false;
}

// Turns and phases do not show all that is fast, such as a light link that a heavy one drives
// through a dead point. What the substep has lost does. The power goes with about the fifth of h.
bool vl_island_keeps_energy(vl_island *island, double loss, double energy)
{
    island->keeping = 0;
    if (island->end_manifolds.count > 0 || !is_lossless(island) || meets_limit(island)) return true;
    const double least = island->mass * CALM_SPEED * CALM_SPEED / 2;
    const double excess = loss / (island->h * LOSS_RATE * (energy + least));
    island->keeping = sqrt(sqrt(vl_min(excess, 1e4))) / island->h;
    return excess < WORST_EXCESS || shorten_to(island, vl_island_smooth_step(island, false));
}

// How long a motor or a damper took to bring its term to a steady rate, if that was within the
// substep.
static double settling_time(const vl_island *island, const vl_island_term *t)
{
    if (t->term.kind == VL_TERM_SPRING && vl_damps_at_once(island, t))
        return 1 / (t->term.damping * t->inverse_mass);
    if (t->term.kind == VL_TERM_MOTOR && fabs(t->force) < 0.999 * t->term.strength)
        return island->h * fabs(t->force) / t->term.strength;
    return INFINITY;
}

// The means take a rate to change evenly. One that settles early is out by up to a quarter of its
// change times h.
bool vl_island_follows_brakes(vl_island *island)
{
    if (island->in_crowd) return true;
    double suited = INFINITY;
    for (const vl_island_joint *j = island->joints.items;
         j < island->joints.items + island->joints.count; j++) {
        const vl_island_term *terms = &island->terms.items[j->first_term];
        for (const vl_island_term *t = terms; t < terms + j->term_count && !j->broken; t++) {
            const double time = settling_time(island, t);
            if (time == INFINITY) continue;
            const double rate =
                vl_term_rate(&t->term, j->end, &vl_island_body_at(island, j->bodies[0])->end,
                             &vl_island_body_at(island, j->bodies[1])->end);
            const double longest = 4 * BRAKING_ERROR[!vl_term_is_linear(&t->term)] /
                                   fabs(rate - vl_start_rate(island, j, t));
            if (island->h > 2 * longest)
                suited = vl_min(suited, vl_max(longest, vl_min(time, 0.75 * island->h)));
        }
    }
    return shorten_to(island, vl_max(suited, shortest_step(island)));
}

// A substep's forces are all those that act as it ends. So one that would meet a stop late ends
// short of it, and the next begins with the impact.
static double time_to_arrive(const vl_island *island, double gap, double closing, double past)
{
    if (!(closing > 0)) return INFINITY;
    const double time = vl_max(gap, 0) / closing;
    return closing > CALM_SPEED && time > LATE * island->horizon ? SHORT_OF * time
                                                                 : time + past / closing;
}

static double next_contact(const vl_island *island, const vl_island_pair *pair)
{
    const vl_body_state *a = &vl_island_body_at(island, pair->bodies[0])->start;
    const vl_body_state *b = &vl_island_body_at(island, pair->bodies[1])->start;
    const vl_vec3 velocities[2] = {a->velocity, b->velocity}, spins[2] = {a->spin, b->spin};
    const vl_island_manifold *first = &island->start_manifolds.items[pair->start.first];
    double time = INFINITY;
    for (const vl_island_manifold *m = first; m < first + pair->start.count; m++)
        for (const vl_island_point *p = m->points; p < m->points + m->count; p++)
            if (p->solved && pair->max_force == INFINITY)
                time = vl_min(
                    time, time_to_arrive(island, p->gap,
                                         -vl_opening_speed(m->normal, p->arms, velocities, spins),
                                         vl_min(ARRIVAL, pair->min_extent / 2)));
    return time;
}

static double next_limit(const vl_island *island, const vl_island_joint *joint)
{
    const vl_island_term *terms = &island->terms.items[joint->first_term];
    double time = INFINITY;
    for (const vl_island_term *t = terms; t < terms + joint->term_count && !joint->broken; t++) {
        if (!vl_is_limit(&t->term)) continue;
        const double rate = vl_start_rate(island, joint, t);
        const double past = vl_term_is_linear(&t->term) ? ARRIVAL : TURN / 4;
        time = vl_min(time, time_to_arrive(island, vl_limit_gap(&t->term, t->position),
                                           t->term.kind == VL_TERM_UPPER ? rate : -rate, past));
    }
    return time;
}

void vl_island_choose_step(vl_island *island)
{
    const double rest = island->until - island->time;
    island->horizon = vl_island_smooth_step(island, false);
    double arrival = INFINITY;
    for (uint32_t i = 0; i < island->pairs.count; i++)
        arrival = vl_min(arrival, next_contact(island, &island->pairs.items[i]));
    for (uint32_t i = 0; i < island->joints.count; i++)
        arrival = vl_min(arrival, next_limit(island, &island->joints.items[i]));
    arrival = vl_max(arrival, shortest_step(island));
    island->h = rest / vl_max(ceil(rest / island->horizon - 1e-6), 1);
    if (island->system.method == VL_DIRECT && !island->in_crowd && arrival < 0.9 * island->h)
        island->h = arrival;
}
