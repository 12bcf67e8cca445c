// A far heavier body presses a heap's soft contacts in, and one relaxing pass cannot take back the
// speed with which they push it out again. But contacts do no net work, so what they have done is
// taken back, from the bodies that have gained by it.
#include "world/islands/island_search.h"
#include "world/solver/solver.h"

static void stop_rebound(const vl_solver *solver, uint32_t first)
{
    const uint32_t *next = solver->world->body_work->island_search->next.items;
    double net = 0, gains = 0;
    for (uint32_t i = first; i > 0; i = next[i]) {
        const double work = vl_solver_contact_work(solver, i);
        net += work;
        gains += vl_max(work, 0);
    }
    for (uint32_t i = first; i > 0 && net > 0; i = next[i]) {
        const double work = vl_solver_contact_work(solver, i);
        if (work > 0) vl_solver_take_energy(solver, i, work * net / gains);
    }
}

void vl_solver_stop_rebounds(const vl_solver *solver)
{
    const vl_indices *laden = &solver->world->body_work->island_search->laden;
    for (uint32_t k = 0; k < laden->count; k++)
        stop_rebound(solver, laden->items[k]);
}
