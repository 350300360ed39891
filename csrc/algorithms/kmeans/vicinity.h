/* What lies around each centre: the others, in rings of growing distance, and how far those have
 * drifted. A row within u of its centre can only be nearer to a centre within 2u of that one
 * (Phillips, 2002), and only the drift of centres that near loosens its lower bound. */
#pragma once

#include "algorithms/kmeans/shadows.h"

typedef struct ct_vicinities ct_vicinities;

/* In the model's arena. */
ct_vicinities *ct_vicinities_new(ct_model *model);

/* One for each centre as it stands now. With `shadows`, distances are bounded by theirs. */
const ct_vicinity *ct_find_vicinities(ct_vicinities *vicinities, const ct_shadows *shadows);
