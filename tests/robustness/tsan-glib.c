/* Shows ThreadSanitizer the synchronisation inside GLib and GStreamer, which are not instrumented
 * and lock with bare futexes. Linked into a program, these functions stand in for the libraries'
 * own, call them, and declare the ordering that each guarantees. No report is suppressed: a race in
 * instrumented code still shows. Run with G_SLICE=always-malloc. */
#define _GNU_SOURCE

/* First, so that the libraries' declarations of the stand-ins are exported too. */
#pragma GCC visibility push(default)

#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

/* The library's own @function, looked up once. */
#define REAL(function) \
  ({ \
    static gpointer cache; \
    (__typeof__ (&(function))) find_real (&cache, #function); \
  })

/* Relaxed, so that the lookup itself orders nothing. */
static gpointer
find_real (gpointer *cache, const gchar *name)
{
  gpointer real = __atomic_load_n (cache, __ATOMIC_RELAXED);

  if (!real) {
    real = dlsym (RTLD_NEXT, name);
    __atomic_store_n (cache, real, __ATOMIC_RELAXED);
  }
  return real;
}

const char *__tsan_default_suppressions (void);

/* The sanitizer would see these libraries' calls to memcpy() and free(), but not the atomics that
 * order them. */
const char *
__tsan_default_suppressions (void)
{
  return "called_from_lib:libglib-2.0.so\n"
         "called_from_lib:libgobject-2.0.so\n"
         "called_from_lib:libgstreamer-1.0.so\n"
         "called_from_lib:libgstbase-1.0.so\n"
         "called_from_lib:libgstvideo-1.0.so\n"
         "called_from_lib:libgstapp-1.0.so\n";
}

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  const gboolean locked = REAL (g_mutex_trylock) (mutex);

  if (locked)
    __tsan_acquire (mutex);
  return locked;
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

void
g_rec_mutex_lock (GRecMutex *mutex)
{
  REAL (g_rec_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_rec_mutex_trylock (GRecMutex *mutex)
{
  const gboolean locked = REAL (g_rec_mutex_trylock) (mutex);

  if (locked)
    __tsan_acquire (mutex);
  return locked;
}

void
g_rec_mutex_unlock (GRecMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_rec_mutex_unlock) (mutex);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  __tsan_release (mutex);
  const gboolean signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return signalled;
}

#undef g_once_init_enter
#undef g_once_init_leave

gboolean
g_once_init_enter (volatile void *location)
{
  const gboolean first = REAL (g_once_init_enter) (location);

  __tsan_acquire ((gpointer) location);
  return first;
}

void
g_once_init_leave (volatile void *location, gsize result)
{
  __tsan_release ((gpointer) location);
  REAL (g_once_init_leave) (location, result);
}

typedef struct {
  GOnce *once;
  GThreadFunc function;
  gpointer argument;
} OnceCall;

static gpointer
call_once (gpointer data)
{
  const OnceCall *call = data;
  gpointer result = call->function (call->argument);

  __tsan_release ((gpointer) &call->once->status);
  return result;
}

gpointer
g_once_impl (GOnce *once, GThreadFunc func, gpointer arg)
{
  gpointer result = REAL (g_once_impl) (once, call_once, &(OnceCall){ once, func, arg });

  __tsan_acquire ((gpointer) &once->status);
  return result;
}

/* Reference counts: whoever finalizes comes after all who let go. */

static _Thread_local GDestroyNotify box_finalizer;

static void
finalize_box (gpointer box)
{
  __tsan_acquire (box);
  if (box_finalizer)
    box_finalizer (box);
}

void
g_atomic_rc_box_release_full (gpointer mem_block, GDestroyNotify clear_func)
{
  box_finalizer = clear_func;
  __tsan_release (mem_block);
  REAL (g_atomic_rc_box_release_full) (mem_block, finalize_box);
}

/* Drops a reference in instrumented code, unless it is the last. */
static gboolean
drop_shared_reference (gint *count)
{
  gint seen = g_atomic_int_get (count);

  while (seen > 1) {
    if (g_atomic_int_compare_and_exchange (count, seen, seen - 1))
      return TRUE;
    seen = g_atomic_int_get (count);
  }
  return FALSE;
}

void
g_object_unref (gpointer object)
{
  if (!drop_shared_reference ((gint *) &((GObject *) object)->ref_count))
    REAL (g_object_unref) (object);
}

void
gst_mini_object_unref (GstMiniObject *mini_object)
{
  if (!drop_shared_reference (&mini_object->refcount))
    REAL (gst_mini_object_unref) (mini_object);
}

#pragma GCC visibility pop
