/* Compiled for each back end. */

#include "lib/graph/define.h"
#include "lib/jobs/defocus/cell-layers.h"

GCF_DEFINE_WORKGROUP (place, GcfPlaceArguments, 0)
GCF_DEFINE_WORKGROUP (begin, GcfLayerArguments, 0)
GCF_DEFINE_WORKGROUP (split, GcfLayerArguments, 0)
GCF_DEFINE_WORKGROUP (lay, GcfLayerArguments, 0)
GCF_DEFINE_WORKGROUP (lay_sharp, GcfLayerArguments, 0)
GCF_DEFINE_WORKGROUP (layer_cell, GcfCellArguments, 6)
