#include "lib/plan/planner.h"

static const gchar *const path_names[] = {
  [GCF_PATH_DIRECT] = "direct",
  [GCF_PATH_SEPARABLE] = "separable",
  [GCF_PATH_TILES] = "tiles",
  [GCF_PATH_PASSES] = "passes",
  [GCF_PATH_STAGED] = "staged",
};

void
gcf_planner_init (GcfPlanner *planner, GcfBackend *backend, GcfLogFunc log)
{
  const gchar *forced = g_getenv ("GST_CUFFT_PATH");

  planner->backend = backend;
  planner->log = log;
  g_strlcpy (planner->forced, forced ? forced : "", sizeof planner->forced);
}

void
gcf_route_describe (const GcfRoute *route, GString *text)
{
  g_string_append (text, path_names[route->path]);
  if (route->path != GCF_PATH_STAGED)
    g_string_append_printf (text, " %dx%d", route->size_x, route->size_y);
}

/* The setting names a path, then perhaps its size_x, then perhaps its size_y. */
static gboolean
is_forced (const GcfPlanner *planner, const GcfRoute *route)
{
  const gsize length = strlen (planner->forced);
  gchar name[64];

  g_snprintf (name, sizeof name, "%s-%dx%d", path_names[route->path], route->size_x, route->size_y);
  return length > 0 && g_str_has_prefix (name, planner->forced) && !g_ascii_isdigit (name[length]);
}

static gint
compare_routes (gconstpointer a, gconstpointer b, gpointer planner)
{
  const GcfRoute *first = a, *second = b;
  const gint forced = is_forced (planner, second) - is_forced (planner, first);

  return forced ? forced : (first->cost > second->cost) - (first->cost < second->cost);
}

static void
explain (const GcfPlanner *planner, const GcfGroup *group, const GArray *routes)
{
  const guint n_shown = MIN (routes->len, 5);
  g_autoptr (GString) line = g_string_new (NULL);

  g_string_printf (line, "%d channels of %dx%d under %dx%d taps:", group->n_channels, group->width,
      group->height, group->taps[0]->width, group->taps[0]->height);
  for (guint i = 0; i < n_shown; i++) {
    const GcfRoute *route = &g_array_index (routes, GcfRoute, i);

    g_string_append (line, i == 0 ? " chose " : (i == 1 ? " over " : ", "));
    gcf_route_describe (route, line);
    if (is_forced (planner, route))
      g_string_append (line, " (forced)");
    else if (isfinite (route->cost))
      g_string_append_printf (line, " (about %.0f us)", route->cost);
  }
  planner->log (line->str);
}

void
gcf_planner_choose (const GcfPlanner *planner, const GcfLayout *layout, GcfGroup *group)
{
  g_autoptr (GArray) routes = g_array_new (FALSE, FALSE, sizeof (GcfRoute));
  const GcfRoute last_resort = { .path = GCF_PATH_STAGED, .cost = INFINITY };

  planner->backend->funcs->list_routes (planner->backend, layout, group, routes);
  g_array_append_val (routes, last_resort);
  g_array_sort_with_data (routes, compare_routes, (gpointer) planner);
  group->route = g_array_index (routes, GcfRoute, 0);
  if (planner->log)
    explain (planner, group, routes);
}
