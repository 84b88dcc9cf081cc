#include "tests/robustness/driver.h"

#include <gmodule.h>

#define SMALLEST_ALLOCATION 4096

/* Each call returns 0 on success. */
typedef struct {
  int (*init) (unsigned flags);
  int (*count_devices) (int *count);
  int (*retain_primary) (gpointer *context, int device);
  int (*create_context) (gpointer *context, unsigned flags, int device);
  int (*destroy_context) (gpointer context);
  int (*push) (gpointer context);
  int (*pop) (gpointer *context);
  int (*get_current) (gpointer *context);
  int (*get_memory) (gsize *available, gsize *total);
  int (*allocate) (guint64 *address, gsize size);
  int (*release) (guint64 address);
  gpointer primary;
} Driver;

static void
must (int status)
{
  if (status != 0)
    g_error ("a CUDA driver call failed with status %d", status);
}

static gpointer
find (GModule *module, const gchar *name)
{
  gpointer function = NULL;

  if (!module || !g_module_symbol (module, name, &function))
    g_error ("the CUDA driver has no %s", name);
  return function;
}

static const Driver *
driver (void)
{
  static Driver loaded;

  if (!loaded.primary) {
    GModule *module = g_module_open ("libcuda.so.1", G_MODULE_BIND_LOCAL);

    loaded = (Driver){
      .init = find (module, "cuInit"),
      .count_devices = find (module, "cuDeviceGetCount"),
      .retain_primary = find (module, "cuDevicePrimaryCtxRetain"),
      .create_context = find (module, "cuCtxCreate_v2"),
      .destroy_context = find (module, "cuCtxDestroy_v2"),
      .push = find (module, "cuCtxPushCurrent_v2"),
      .pop = find (module, "cuCtxPopCurrent_v2"),
      .get_current = find (module, "cuCtxGetCurrent"),
      .get_memory = find (module, "cuMemGetInfo_v2"),
      .allocate = find (module, "cuMemAlloc_v2"),
      .release = find (module, "cuMemFree_v2"),
    };
    must (loaded.init (0));
    must (loaded.retain_primary (&loaded.primary, 0));
  }
  return &loaded;
}

static void
enter_primary (void)
{
  must (driver ()->push (driver ()->primary));
}

static void
leave_primary (void)
{
  gpointer context;

  must (driver ()->pop (&context));
}

gint64
driver_used_bytes (void)
{
  gsize available, total;

  enter_primary ();
  must (driver ()->get_memory (&available, &total));
  leave_primary ();
  return (gint64) (total - available);
}

static void
give_back (gpointer address)
{
  enter_primary ();
  must (driver ()->release (*(guint64 *) address));
  leave_primary ();
}

GArray *
driver_take_all_memory (void)
{
  GArray *taken = g_array_new (FALSE, FALSE, sizeof (guint64));

  g_array_set_clear_func (taken, give_back);
  enter_primary ();
  for (gsize size = (gsize) 1 << 34; size >= SMALLEST_ALLOCATION; size /= 2) {
    guint64 address;
    while (driver ()->allocate (&address, size) == 0)
      g_array_append_val (taken, address);
  }
  leave_primary ();
  return taken;
}

gint
driver_count_devices (void)
{
  int count;

  must (driver ()->count_devices (&count));
  return count;
}

gpointer
driver_context_new (void)
{
  gpointer context;

  must (driver ()->create_context (&context, 0, driver_count_devices () - 1));
  return context;
}

void
driver_context_free (gpointer context)
{
  must (driver ()->destroy_context (context));
}

gpointer
driver_current_context (void)
{
  gpointer context;

  must (driver ()->get_current (&context));
  return context;
}
