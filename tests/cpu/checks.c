#include "tests/cpu/checks.h"

#include "tests/backends/answer.h"
#include "tests/backends/plain.h"

/* Of the sum of |k| times the largest input: at a sum of 8, half a 16-bit code. */
#define FILTER_TOLERANCE 1e-6

/* The HDR curves are so steep near white that floats, the definition's too, lose more there. */
#define HDR_TOLERANCE 5e-6

void
check_filtered (Scene *scene, const GcfImage *filtered)
{
  const GcfLayout *layout = &scene->pixels.layout;
  const gboolean hdr = layout->linear && layout->format.transfer.curve != GCF_CURVE_POWER;
  const Answer answer = answer_for (scene, hdr ? HDR_TOLERANCE : FILTER_TOLERANCE);
  g_autofree gchar *fault = answer_check_filtered (&answer, filtered);

  if (fault)
    g_test_fail_printf ("%s: %s", scene->description, fault);
}

/* Some curves are vertical at black, so there it is the light that has to agree. */
static gboolean
is_near (const GcfLayout *layout, gint component, gfloat found, gfloat expected)
{
  const GcfFormat *format = &layout->format;
  const gfloat range = format->components[component].range;
  const gfloat code = format->type == GCF_SAMPLE_F32 ? MAX (1, fabsf (expected)) / 65535 : 1;

  if (component == GCF_COMPONENT_EXTRA && !layout->premultiply)
    return found == expected;
  gfloat light[] = { found / range, expected / range };
  gcf_transfer_all_to_light (&format->transfer, light, 2);
  return fabsf (found - expected) <= code ||
      (layout->linear && format->model != GCF_MODEL_YUV && fabsf (light[0] - light[1]) < 1e-6f);
}

void
check_packed (Scene *scene, const GcfImage *filtered, const GcfPlanes *target)
{
  const GcfLayout *layout = &scene->pixels.layout;
  const GcfFormat *format = &layout->format;
  GcfPixels plain = scene->pixels;

  plain.target = scene_new_target (scene);
  plain_pack (&plain, filtered);

  for (gint i = 0; i < GCF_MAX_COMPONENTS; i++) {
    const GcfComponent *component = &format->components[i];

    for (gint n = 0; n < component->width * component->height; n++) {
      const gint x = n % component->width, y = n / component->width;
      const gint field = y % layout->n_fields, row = y / layout->n_fields;
      guint8 *address = gcf_sample_address (layout, &plain.target, i, field, x, row);
      const gfloat expected = gcf_code_read (format, address);
      const gfloat found =
          gcf_code_read (format, gcf_sample_address (layout, target, i, field, x, row));

      if (!is_near (layout, i, found, expected)) {
        g_test_fail_printf ("%s: component %d has %.9g at %d,%d, not %.9g", scene->description, i,
            found, x, y, expected);
        return;
      }
      gcf_code_write (format, address, found);
    }
  }
  check_same (scene, &plain.target, target);
}

void
check_same (const Scene *scene, const GcfPlanes *first, const GcfPlanes *second)
{
  for (gint i = 0; i < scene->pixels.layout.format.n_planes; i++) {
    if (memcmp (first->data[i], second->data[i], scene_plane_bytes (scene, i)) != 0)
      g_test_fail_printf ("%s: the bytes of plane %d differ", scene->description, i);
  }
}
