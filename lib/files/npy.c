/* NumPy's array format, versions 1 to 3: a Python dictionary literal, then the samples. */
#include <string.h>

#include "lib/files/reader.h"
#include "lib/files/samples.h"

#define MAGIC_LENGTH 6
#define MAX_HEADER_LENGTH 65535
#define MAX_AXES 4

typedef struct {
  GcfStoredType type;
  gboolean boolean, fortran_order;
  gint n_axes;
  guint64 shape[MAX_AXES];
} Header;

/* Which axis of the array each axis of the kernel is, or NONE. */
typedef struct {
  gint slice, plane, row, column;
} Axes;

#define NONE (-1)

static gboolean
refuse_header (GError **error)
{
  return gcf_refuse_broken (error, "NPY", "its header is damaged");
}

/* Steps over @literal and the blanks around it. */
static gboolean
take (const gchar **at, const gchar *literal)
{
  *at += strspn (*at, " \t\r\n");
  if (!g_str_has_prefix (*at, literal))
    return FALSE;
  *at += strlen (literal);
  *at += strspn (*at, " \t\r\n");
  return TRUE;
}

static gboolean
take_quote (const gchar **at)
{
  return take (at, "'") || take (at, "\"");
}

/* Returns where the value of @key starts, or "" if there is none. */
static const gchar *
find_value (const gchar *dictionary, const gchar *key)
{
  const gchar *at = strstr (dictionary, key);

  return at && take (&at, key) && take_quote (&at) && take (&at, ":") ? at : "";
}

static gboolean
take_count (const gchar **at, guint64 *count)
{
  gchar *end;

  if (!g_ascii_isdigit (**at))
    return FALSE;
  *count = g_ascii_strtoull (*at, &end, 10);
  *at = end + (*end == 'L'); /* as Python 2 wrote them */
  return TRUE;
}

static gboolean
parse_type (const gchar *at, Header *header, GError **error)
{
  guint64 size = 0;

  if (!*at)
    return refuse_header (error);
  if (take_quote (&at) && strspn (at, "<>|=") == 1 && strspn (at + 1, "biufc") == 1) {
    const gchar order = at[0], kind = at[1];

    if (kind == 'c')
      return gcf_refuse (error, "Its values are complex. Save the array's .real, .imag or abs().");
    at += 2;
    if (take_count (&at, &size) && take_quote (&at))
      header->type.size = (guint) MIN (size, G_MAXUINT);
    header->type.big_endian = order == '>' || (order != '<' && G_BYTE_ORDER == G_BIG_ENDIAN);
    header->boolean = kind == 'b';
    if (kind == 'f' || kind == 'i')
      header->type.kind = kind == 'f' ? GCF_STORED_FLOAT : GCF_STORED_SIGNED;
  }
  return gcf_stored_type_is_known (header->type) ||
      gcf_refuse (error,
          "Its dtype is not a boolean, an integer or a real float of up to 64 bits. Convert the "
          "array with astype(float).");
}

static gboolean
parse_shape (const gchar *at, Header *header, GError **error)
{
  if (!take (&at, "("))
    return refuse_header (error);

  while (!take (&at, ")")) {
    guint64 length;

    if (!take_count (&at, &length) || (!take (&at, ",") && *at != ')'))
      return refuse_header (error);
    if (header->n_axes == MAX_AXES)
      return gcf_refuse (error, "The array has more than %d axes. Save one kernel.", MAX_AXES);
    header->shape[header->n_axes++] = length;
  }
  return TRUE;
}

static gboolean
read_header (GcfFile *file, Header *header, GError **error)
{
  guint8 start[MAGIC_LENGTH + 2];
  guint32 length = 0;

  if (fread (start, sizeof start, 1, file->stream) != 1)
    return refuse_header (error);

  guint version = start[MAGIC_LENGTH];
  if (version < 1 || version > 3)
    return gcf_refuse_broken (error, "NPY", "its version is not 1, 2 or 3");
  if (fread (&length, version == 1 ? 2 : 4, 1, file->stream) != 1)
    return refuse_header (error);
  length = GUINT32_FROM_LE (length);
  if (length > MAX_HEADER_LENGTH)
    return refuse_header (error);

  g_autofree gchar *dictionary = g_malloc0 (length + 1);
  if (fread (dictionary, 1, length, file->stream) != length)
    return refuse_header (error);

  const gchar *order = find_value (dictionary, "fortran_order");
  header->fortran_order = take (&order, "True");
  if (!header->fortran_order && !take (&order, "False"))
    return refuse_header (error);
  return parse_type (find_value (dictionary, "descr"), header, error) &&
      parse_shape (find_value (dictionary, "shape"), header, error);
}

static gboolean
counts_planes (guint64 length)
{
  return length == 1 || length == 3;
}

static gboolean
assign_axes (const Header *header, gboolean over_time, Axes *axes, GError **error)
{
  const guint64 *shape = header->shape;
  gint last = header->n_axes - 1;

  if (header->n_axes <= 2)
    *axes = (Axes){ NONE, NONE, MAX (last - 1, NONE), last };
  else if (counts_planes (shape[last]) && (header->n_axes == 4 || !over_time))
    *axes = (Axes){ last - 3, last, last - 2, last - 1 };
  else if (header->n_axes == 3 && !over_time && shape[0] == 3)
    *axes = (Axes){ NONE, 0, 1, 2 };
  else if (header->n_axes == 3 && !over_time && shape[0] > 1 && shape[2] == 4)
    *axes = (Axes){ NONE, 2, 0, 1 }; /* an RGBA picture */
  else if (header->n_axes == 3)
    *axes = (Axes){ 0, NONE, 1, 2 };
  else
    return gcf_refuse (error, "The array has 4 axes, but is not (T, H, W, 3). Save one kernel.");
  return TRUE;
}

static guint64
axis_length (const Header *header, gint axis)
{
  return axis == NONE ? 1 : header->shape[axis];
}

/* In bytes. The shape is within the limits by now, so nothing overflows. */
static gsize
axis_stride (const Header *header, gint axis)
{
  gsize stride = header->type.size;

  for (gint i = 0; i < header->n_axes; i++)
    if (header->fortran_order ? i < axis : i > axis)
      stride *= header->shape[i];
  return stride;
}

static gboolean
convert_slice (
    const Header *header, Axes axes, const guint8 *samples, const GcfTaps *taps, GError **error)
{
  for (gint plane = 0; plane < taps->n_planes; plane++) {
    for (gint y = 0; y < taps->height; y++) {
      gdouble *row = gcf_taps_row (taps, plane, y);

      if (!gcf_may_continue (error))
        return FALSE;
      gcf_samples_convert (header->type,
          samples + plane * axis_stride (header, axes.plane) + y * axis_stride (header, axes.row),
          axis_stride (header, axes.column), taps->width, row);
      for (gint x = 0; header->boolean && x < taps->width; x++)
        row[x] = row[x] != 0;
    }
  }
  return TRUE;
}

GPtrArray *
gcf_read_npy (GcfFile *file, GError **error)
{
  Header header = { 0 };
  Axes axes = { 0 };

  if (!read_header (file, &header, error) || !assign_axes (&header, file->over_time, &axes, error))
    return NULL;

  GcfExtent extent = {
    .width = axis_length (&header, axes.column),
    .height = axis_length (&header, axes.row),
    .n_slices = axis_length (&header, axes.slice),
    .n_planes = (gint) axis_length (&header, axes.plane),
  };
  if (!gcf_extent_check (extent, error))
    return NULL;

  GcfFile rest = { .stream = file->stream, .size = file->size - ftell (file->stream) };
  guint64 n_bytes = gcf_extent_count (extent) * header.type.size;
  if (rest.size != n_bytes) {
    gcf_refuse_broken (
        error, "NPY", rest.size < n_bytes ? "it is cut short" : "more data follows the array");
    return NULL;
  }

  g_autofree gchar *samples = gcf_file_read_all (&rest, error);
  g_autoptr (GPtrArray) slices = samples ? gcf_slices_new (extent, error) : NULL;
  for (guint i = 0; slices && i < slices->len; i++)
    if (!convert_slice (&header, axes, (guint8 *) samples + i * axis_stride (&header, axes.slice),
            slices->pdata[i], error))
      return NULL;
  file->white = header.boolean ? 1 : gcf_stored_type_white (header.type);
  return g_steal_pointer (&slices);
}
