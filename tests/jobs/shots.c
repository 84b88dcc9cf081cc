#include "tests/jobs/shots.h"

static gdouble
hash (guint32 x, guint32 y, guint32 seed)
{
  guint32 bits = x * 0x9E3779B1U + y * 0x85EBCA77U + seed * 0xC2B2AE3DU;

  bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
  bits = (bits ^ bits >> 12) * 0x297A2D39U;
  return (bits >> 8) / (gdouble) (1 << 24) - 0.5;
}

/* Random levels at whole positions, joined smoothly. */
static gdouble
blotches (gdouble x, gdouble y, guint32 seed)
{
  const guint32 i = (guint32) (x + 1000), j = (guint32) (y + 1000);
  const gdouble u = x + 1000 - i, v = y + 1000 - j;
  const gdouble right = u * u * (3 - 2 * u), down = v * v * (3 - 2 * v);

  return (1 - down) * ((1 - right) * hash (i, j, seed) + right * hash (i + 1, j, seed)) +
      down * ((1 - right) * hash (i, j + 1, seed) + right * hash (i + 1, j + 1, seed));
}

static gdouble
scene (gdouble x, gdouble y, guint32 seed)
{
  return 0.5 + 0.4 * blotches (x / 17, y / 17, seed) + 0.25 * blotches (x / 4.3, y / 4.3, seed + 9);
}

Frame *
film (Shot shot, const gchar *format)
{
  const gdouble cosine = cos (shot.angle * DEGREES), sine = sin (shot.angle * DEGREES);
  const guint32 seed = (guint32) (1000 * fabs (shot.x + 2 * shot.y)) + shot.scene;
  Frame *frame = frame_new (format, WIDTH, HEIGHT);

  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    const gint column = i % WIDTH, row = i / WIDTH;
    const gdouble x = (column - (WIDTH - 1) / 2.0 - shot.x) * (shot.has_wide_pixels ? 2 : 1);
    const gdouble y = row - (HEIGHT - 1) / 2.0 - shot.y;
    gdouble level = scene (cosine * x - sine * y, sine * x + cosine * y, shot.scene);

    if (shot.is_mostly_sky)
      level = 0.5 + (level - 0.5) * CLAMP ((fabs (x) - 86) / 8, 0, 1);
    if (shot.is_horizon)
      level = 0.5 - 0.25 * tanh (y / 2);
    if (shot.is_fence)
      level = 0.5 + 0.3 * tanh (3 * sin (x * G_PI / 4));
    if (shot.sway != 0)
      level = scene (x + shot.sway * sin (y / 19), y + shot.sway * sin (x / 23), shot.scene);
    if (shot.has_subject && column > 70 && column < 180 && row > 35)
      level = 1.5 * scene (column, row, 77) - 0.25;
    level = level * (1 - shot.dimming) + shot.noise * sqrt (12) * hash (column, row, seed + 99);
    if (shot.has_graphics && (row < 18 || row >= HEIGHT - 18))
      level = 0;
    if (shot.has_graphics && row > 25 && row < 45 && column > 190 && column % 7 < 3)
      level = 1;
    if (shot.is_boxed &&
        (MIN (column, WIDTH - 1 - column) < 56 || MIN (row, HEIGHT - 1 - row) < 26))
      level = 0;
    level = CLAMP (level, 0, 1);
    frame->components->codes[i] =
        (gfloat) (frame->is_float ? level : rint (level * frame->components->top));
  }
  return frame;
}

Shot
shaken (gint n, gdouble size)
{
  return (Shot){ size * hash (n, 1, 0), size * hash (n, 2, 0), size / 8 * hash (n, 3, 0) };
}

Rig *
new_rig (const Setup *setup, const gchar *settings)
{
  return rig_new (
      "cufftstabilize name=filter backend=%s post-messages=true %s", setup->backend, settings);
}

void
push_shot (Rig *rig, Shot shot)
{
  g_autoptr (Frame) frame = film (shot, "GRAY8");

  rig_push (rig, frame);
}
