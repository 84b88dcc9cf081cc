#include "lib/plan/planner.h"

#include "lib/plan/coarse.h"

static const gchar *const path_names[] = {
  [GCF_PATH_DIRECT] = "direct",
  [GCF_PATH_SEPARABLE] = "separable",
  [GCF_PATH_BOX] = "box",
  [GCF_PATH_TENSOR] = "tensor",
  [GCF_PATH_SWEEP] = "sweep",
  [GCF_PATH_LOW_RANK] = "lowrank",
  [GCF_PATH_COARSE] = "coarse",
  [GCF_PATH_TILES] = "tiles",
  [GCF_PATH_PASSES] = "passes",
  [GCF_PATH_STAGED] = "staged",
};

/* One way to treat the ends, with the best routes between them. */
typedef struct {
  GcfEnds ends;
  gboolean staged;
  GcfRoute routes[GCF_MAX_CHANNELS];
  gint n_forced;
  gdouble cost;
} Candidate;

const gchar *
gcf_path_name (GcfPath path)
{
  return path_names[path];
}

void
gcf_planner_init (GcfPlanner *planner, GcfBackend *backend, GcfLogFunc log)
{
  const gchar *forced = g_getenv ("GST_CUFFT_PATH"), *strategies = g_getenv ("GST_CUFFT_STRATEGY");

  planner->backend = backend;
  planner->log = log;
  planner->folds = g_strcmp0 (g_getenv ("GST_CUFFT_FOLD"), "off") != 0;
  g_strlcpy (planner->forced, forced ? forced : "", sizeof planner->forced);
  g_strlcpy (planner->strategies, strategies ? strategies : "", sizeof planner->strategies);
}

/* The setting names a path, then perhaps its size_x, then perhaps its size_y. */
static gboolean
is_forced (const GcfPlanner *planner, const GcfRoute *route)
{
  const gsize length = strlen (planner->forced);
  gchar name[64];

  if (length == 0)
    return FALSE;
  g_snprintf (name, sizeof name, "%s-%dx%d", path_names[route->path], route->size_x, route->size_y);
  return g_str_has_prefix (name, planner->forced) && !g_ascii_isdigit (name[length]);
}

static gboolean
is_better (gint n_forced, gdouble cost, gint other_n_forced, gdouble other_cost)
{
  return isfinite (cost) &&
      (n_forced != other_n_forced ? n_forced > other_n_forced : cost < other_cost);
}

/* Its cost is INFINITY if there is none. */
static GcfRoute
find_best_route (const GcfPlanner *planner, const Candidate *candidate, const GcfGroup *group)
{
  g_autoptr (GArray) routes = g_array_new (FALSE, FALSE, sizeof (GcfRoute));
  GcfRoute best = { .cost = INFINITY };
  gboolean best_is_forced = FALSE;

  planner->backend->funcs->list_routes (planner->backend, &candidate->ends, group, routes);
  for (guint i = 0; i < routes->len; i++) {
    const GcfRoute *route = &g_array_index (routes, GcfRoute, i);
    const gboolean forced = is_forced (planner, route);

    if ((route->path == GCF_PATH_STAGED) == candidate->staged &&
        is_better (forced, route->cost, best_is_forced, best.cost)) {
      best = *route;
      best_is_forced = forced;
    }
  }
  return best;
}

static void
describe (const Candidate *candidate, gint n_groups, GString *text)
{
  if (candidate->staged)
    g_string_append (text, path_names[GCF_PATH_STAGED]);
  for (gint i = 0; i < n_groups && !candidate->staged; i++) {
    const GcfRoute *route = &candidate->routes[i];

    g_string_append_printf (text, "%s%s %dx%d", i > 0 ? " + " : "", path_names[route->path],
        route->size_x, route->size_y);
  }
}

static void
explain (const GcfPlanner *planner, const GcfPlan *plan, const Candidate *candidate,
    const gchar *verdict)
{
  const GcfGroup *first = plan->groups;

  if (!planner->log || plan->n_groups == 0)
    return;

  g_autoptr (GString) line = g_string_new (NULL);
  g_string_printf (line, "%dx%d under %dx%d taps: %s ", first->width, first->height,
      first->taps[0]->width, first->taps[0]->height, verdict);
  describe (candidate, plan->n_groups, line);
  g_string_append_printf (line, " from %s to %s (about %.0f us%s)",
      candidate->ends.unpacks ? "pixels" : "an image",
      candidate->ends.packs ? "pixels" : "an image", candidate->cost,
      candidate->n_forced > 0 ? ", forced" : "");
  planner->log (line->str);
}

static void
keep_better (
    const GcfPlanner *planner, const GcfPlan *plan, const Candidate *candidate, Candidate *best)
{
  if (isfinite (candidate->cost))
    explain (planner, plan, candidate, "weighed");
  if (is_better (candidate->n_forced, candidate->cost, best->n_forced, best->cost))
    *best = *candidate;
}

/* An end that is offered but not folded in is a pass of its own. */
static void
consider (const GcfPlanner *planner, const GcfPlan *plan, const GcfEnds *offered,
    Candidate candidate, Candidate *best)
{
  const gint n_passes =
      offered->unpacks - candidate.ends.unpacks + offered->packs - candidate.ends.packs;

  candidate.cost =
      n_passes * planner->backend->funcs->price_conversion (planner->backend, offered->layout);
  for (gint i = 0; i < plan->n_groups; i++) {
    if (candidate.cost >= best->cost && !*planner->forced)
      return;
    candidate.routes[i] = find_best_route (planner, &candidate, &plan->groups[i]);
    candidate.cost += candidate.routes[i].cost;
    candidate.n_forced += is_forced (planner, &candidate.routes[i]);
  }
  keep_better (planner, plan, &candidate, best);
}

/* The coarsest grid that is exact enough is the cheapest. */
static void
consider_coarse (
    const GcfPlanner *planner, const GcfPlan *plan, const GcfEnds *offered, Candidate *best)
{
  for (gint step = GCF_MOST_STEP; step > 1; step /= 2) {
    Candidate candidate = { .ends = *offered };

    if (!gcf_coarse_find_routes (offered, plan->groups, plan->n_groups, step, candidate.routes))
      continue;

    const GcfCoarseGrid grid = gcf_coarse_get_grid (candidate.routes, plan->groups);
    candidate.cost = planner->backend->funcs->price_grid (planner->backend, offered->layout, &grid);
    candidate.n_forced = is_forced (planner, candidate.routes) ? plan->n_groups : 0;
    keep_better (planner, plan, &candidate, best);
    if (!*planner->forced)
      return;
  }
}

void
gcf_planner_choose (const GcfPlanner *planner, const GcfEnds *offered, GcfPlan *plan)
{
  Candidate staged = { .ends = *offered, .staged = TRUE, .cost = INFINITY };

  staged.ends.unpacks &= planner->folds && planner->backend->funcs->reads_pixels (offered->layout);
  staged.ends.packs = FALSE;

  Candidate best = staged;
  if (planner->folds && plan->n_groups > 0)
    consider_coarse (planner, plan, offered, &best);
  for (gint unpacks = offered->unpacks && planner->folds; unpacks >= 0; unpacks--) {
    for (gint packs = offered->packs && planner->folds; packs >= 0 && plan->n_groups > 0; packs--) {
      Candidate fused = { .ends = *offered };

      fused.ends.unpacks = unpacks;
      fused.ends.packs = packs;
      consider (planner, plan, offered, fused, &best);
    }
  }
  consider (planner, plan, offered, staged, &best);
  explain (planner, plan, &best, "chose");

  g_autoptr (GString) path = g_string_new (NULL);
  describe (&best, plan->n_groups, path);
  g_strlcpy (plan->path, path->str, sizeof plan->path);
  plan->unpacks = best.ends.unpacks;
  plan->packs = best.ends.packs;
  plan->staged = best.staged;
  plan->cost = best.cost;
  for (gint i = 0; i < plan->n_groups; i++)
    plan->groups[i].route = best.routes[i];
}

gint
gcf_planner_pick (const GcfPlanner *planner, const GcfStrategy *offers, gint n_offers)
{
  gint best = n_offers - 1;

  for (gint i = best - 1; i >= 0; i--) {
    if (is_better (strstr (planner->strategies, offers[i].name) != NULL, offers[i].cost,
            strstr (planner->strategies, offers[best].name) != NULL, offers[best].cost))
      best = i;
  }
  return best;
}
