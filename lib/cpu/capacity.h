/* How much memory this process could get. */
#pragma once

#include <glib.h>

/* In bytes: the least of the machine's memory, the process's own limits and its control groups'. */
guint64 gcf_memory_capacity (void);

/* The last of those alone, or G_MAXUINT64. @membership is the text of /proc/self/cgroup, and @root
 * where the groups are mounted. */
guint64 gcf_control_group_limit (const gchar *membership, const gchar *root);
