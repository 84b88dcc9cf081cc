#include "lib/cpu/capacity.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The least number in the files called @name of @group and the groups above it. */
static guint64
read_limit (const gchar *mount, const gchar *group, const gchar *name)
{
  g_autofree gchar *path = g_strdup (group);
  guint64 least = G_MAXUINT64;

  for (gchar *end = path + strlen (path); end; end = strrchr (path, '/')) {
    *end = '\0';

    g_autofree gchar *file = g_build_filename (mount, path, name, NULL), *text = NULL;
    if (g_file_get_contents (file, &text, NULL, NULL) && g_ascii_isdigit (*text))
      least = MIN (least, g_ascii_strtoull (text, NULL, 10));
  }
  return least;
}

guint64
gcf_control_group_limit (const gchar *membership, const gchar *root)
{
  g_auto (GStrv) lines = g_strsplit (membership, "\n", -1);
  guint64 least = G_MAXUINT64;

  /* A line is "number:controllers:group", with no controllers in version 2. */
  for (gchar **line = lines; *line; line++) {
    g_auto (GStrv) fields = g_strsplit (*line, ":", 3);

    if (g_strv_length (fields) == 3 && (!*fields[1] || g_str_equal (fields[1], "memory"))) {
      g_autofree gchar *mount = g_build_filename (root, fields[1], NULL);
      const guint64 limit =
          read_limit (mount, fields[2], *fields[1] ? "memory.limit_in_bytes" : "memory.max");

      least = MIN (least, limit);
    }
  }
  return least;
}

guint64
gcf_memory_capacity (void)
{
  static const gint resources[] = { RLIMIT_AS, RLIMIT_DATA };
  guint64 least = (guint64) sysconf (_SC_PHYS_PAGES) * (guint64) sysconf (_SC_PAGESIZE);
  g_autofree gchar *membership = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (resources); i++) {
    struct rlimit limit;

    if (getrlimit (resources[i], &limit) == 0)
      least = MIN (least, limit.rlim_cur);
  }
  if (!g_file_get_contents ("/proc/self/cgroup", &membership, NULL, NULL))
    return least;

  const guint64 of_groups = gcf_control_group_limit (membership, "/sys/fs/cgroup");
  return MIN (least, of_groups);
}
