/* Lists that the host makes and workgroup functions read, sent to the back end in one copy. */
#pragma once

#include "lib/graph/engine.h"

/* All zeros at first. Its memory only grows, so lists of ever new lengths allocate nothing. */
typedef struct {
  /*< private >*/
  GByteArray *host;
  GcfBlock *block;
} GcfTable;

typedef struct {
  gsize offset;
  guint length;
} GcfList;

/* Forgets its lists. */
void gcf_table_start (GcfTable *table);

/* Copies @items. */
GcfList gcf_table_add (GcfTable *table, const GArray *items);

/* Gives the back end the lists. Work that was queued before still sees the old ones. */
gboolean gcf_table_send (GcfTable *table, GcfEngine *engine, GError **error);

/* Once it is sent: where a list is in the back end's memory, aligned to 16 bytes. */
gconstpointer gcf_table_find (const GcfTable *table, GcfList list);

void gcf_table_clear (GcfTable *table);
