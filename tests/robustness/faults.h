/* Makes one chosen call fail: a back end's, or an allocation of host memory that may fail.
 * The linker's --wrap puts it between the elements and the engine, which know nothing of it. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A failed back-end call's message starts with this. */
#define FAULT_MESSAGE "Injected fault"

typedef enum {
  FAULT_NONE,     /* fewer calls came than were to pass */
  FAULT_BACKEND,  /* has to be reported */
  FAULT_MEMORY,   /* may be made good by another try, or else reported as a lack of memory */
  FAULT_HARMLESS, /* pinned memory, for which ordinary memory stands in */
} FaultKind;

typedef struct {
  FaultKind kind;
  const gchar *call; /* static */
} Fault;

/* Lets @n_passing fallible calls pass, and fails the next. */
void faults_arm (gint n_passing);

gboolean faults_have_fired (void);

/* Lets all calls pass again, and says which one failed. */
Fault faults_disarm (void);

/* Back ends, open begin() calls and references to blocks that are out now. */
gint faults_count_outstanding (void);

G_END_DECLS
