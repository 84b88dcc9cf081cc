#include "lib/graph/table.h"

#include "lib/graph/engine-private.h"

#define LIST_ALIGNMENT 16
#define LEAST_BYTES ((gsize) 256 << 10)

void
gcf_table_start (GcfTable *table)
{
  if (!table->host)
    table->host = g_byte_array_new ();
  g_byte_array_set_size (table->host, 0);
}

GcfList
gcf_table_add (GcfTable *table, const GArray *items)
{
  static const guint8 padding[LIST_ALIGNMENT];
  const GcfList list = { table->host->len, items->len };
  const guint size = items->len * g_array_get_element_size ((GArray *) items);

  if (size > 0) {
    g_byte_array_append (table->host, (const guint8 *) items->data, size);
    g_byte_array_append (table->host, padding, -size % LIST_ALIGNMENT);
  }
  return list;
}

gboolean
gcf_table_send (GcfTable *table, GcfEngine *engine, GError **error)
{
  const gsize size = table->host->len;
  GcfBackend *backend = engine->backend;

  if (!table->block || table->block->size < size) {
    g_clear_pointer (&table->block, gcf_block_unref);
    table->block = gcf_engine_alloc (engine, MAX (2 * size, LEAST_BYTES), error);
  }
  if (!table->block || !gcf_engine_begin (engine, "table", FALSE, error))
    return FALSE;
  const gboolean ok = table->host->len == 0 ||
      backend->funcs->copy (
          backend, table->block->data, table->host->data, table->host->len, error);
  gcf_engine_end (engine);
  return ok;
}

gconstpointer
gcf_table_find (const GcfTable *table, GcfList list)
{
  return (const guint8 *) table->block->data + list.offset;
}

void
gcf_table_clear (GcfTable *table)
{
  g_clear_pointer (&table->host, g_byte_array_unref);
  g_clear_pointer (&table->block, gcf_block_unref);
}
