#include "lib/cpu/backend.h"

#include "lib/cpu/host.h"

typedef struct {
  const gchar *name; /* in GST_CUFFT_CPU_ISA */
  const gchar *title;
  const GcfBackendFuncs *funcs;
  gboolean supported;
} Isa;

/* The widest instruction set that the processor has and the environment allows. */
static Isa
choose_isa (void)
{
  const Isa isas[] = {
#ifdef __x86_64__
    { "baseline", "SSE2", &gcf_cpu_funcs_baseline, TRUE },
    { "avx2", "AVX2", &gcf_cpu_funcs_avx2,
        __builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma") },
#ifdef GCF_HAVE_AVX512
    { "avx512", "AVX-512", &gcf_cpu_funcs_avx512,
        __builtin_cpu_supports ("avx512f") && __builtin_cpu_supports ("avx512bw") &&
            __builtin_cpu_supports ("avx512dq") && __builtin_cpu_supports ("avx512vl") },
#endif
#elif defined(__aarch64__)
    { "baseline", "NEON", &gcf_cpu_funcs_baseline, TRUE },
#else
    { "baseline", "generic vectors", &gcf_cpu_funcs_baseline, TRUE },
#endif
  };
  const gchar *cap = g_getenv ("GST_CUFFT_CPU_ISA");
  gsize chosen = 0;

  while (chosen + 1 < G_N_ELEMENTS (isas) && isas[chosen + 1].supported &&
      g_strcmp0 (cap, isas[chosen].name) != 0)
    chosen++;
  return isas[chosen];
}

GcfBackend *
gcf_cpu_backend_new (guint n_threads, GError **error)
{
  const Isa isa = choose_isa ();

  return gcf_host_new (
      isa.funcs, isa.title, n_threads > 0 ? n_threads : g_get_num_processors (), error);
}

GcfCode *
gcf_cpu_find_code (const GcfFunction *function)
{
  const gchar *name = choose_isa ().name;

  if (g_str_equal (name, "avx512"))
    return function->avx512;
  return g_str_equal (name, "avx2") ? function->avx2 : function->baseline;
}
