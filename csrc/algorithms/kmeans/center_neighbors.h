/* Each centre's neighbours: the other centres, in *rings* of growing distance (kernels/hamerly.h),
 * and how far those have drifted. A row within u of its centre can only be nearer to a centre
 * within 2u of that one (Phillips, 2002), and only the drift of centres that near loosens its lower
 * bound. */
#pragma once

#include "algorithms/kmeans/principal.h"

typedef struct ct_center_graph ct_center_graph;

/* In the model's arena. */
ct_center_graph *ct_center_graph_new(ct_model *model);

/* One for each centre as it stands now. With `projections`, distances are bounded by theirs. */
const ct_center_neighbors *ct_find_center_neighbors(ct_center_graph *graph,
                                                    const ct_projections *projections);
