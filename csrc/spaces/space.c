#include "spaces/space.h"

#include "base/arith.h"

ct_panel ct_panel_new(ct_arena *arena, const ct_space *space, ptrdiff_t capacity) {
    ct_panel panel = {.space = space};
    ptrdiff_t bytes =
        space->methods->panel_bytes ? space->methods->panel_bytes(space, capacity) : 0;
    if (bytes)
        panel.packed = CT_NEW(arena, char, bytes);
    return panel;
}

ct_panel *ct_panels_new(ct_arena *arena, const ct_space *space, ptrdiff_t capacity,
                        ptrdiff_t count) {
    ct_panel *panels = CT_NEW(arena, ct_panel, count);
    for (ptrdiff_t i = 0; panels && i < count; i++)
        panels[i] = ct_panel_new(arena, space, capacity);
    return panels;
}

ptrdiff_t ct_block_side(const ct_space *space) {
    enum { UNIT = 48 }; /* whole tiles both ways */
    return UNIT * ct_clamp((ptrdiff_t)(1024 / (space->pair_work + 1)), 1, 4);
}
