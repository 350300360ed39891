#include "spaces/directions.h"

/* A panel holds the packed rows, and after them scratch space for their unit rows. */
static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    return 2 * ct_packed_bytes(&((const ct_dense *)space)->points, count);
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    const ct_directions *directions = (const ct_directions *)space;
    const ct_points *raw = &directions->dense.points;
    if (directions->scans->pack_unit_rows(ct_point(raw, rows.first), rows.count, raw->d,
                                          directions->center, packed,
                                          directions->is_zero + rows.first))
        return;
    void *units = (char *)packed + ct_packed_bytes(raw, rows.count);
    directions->scans->unit_rows(ct_point(raw, rows.first), rows.count, raw->d, directions->center,
                                 units, directions->is_zero + rows.first);
    directions->dense.tiles->pack(&(ct_points){units, rows.count, raw->d, raw->type},
                                  ct_range(0, rows.count), packed);
}

static const ct_space_methods methods = {panel_bytes, pack, NULL};

void ct_directions_init(ct_directions *directions, ct_isa isa, ct_points points, bool center,
                        uint8_t *is_zero) {
    *directions = (ct_directions){
        .scans = CT_KERNELS(ct_scans, isa, points.type), .center = center, .is_zero = is_zero};
    ct_dense_init(&directions->dense, isa, points, CT_COSINE, is_zero, false);
    directions->dense.space.methods = &methods;
    directions->dense.space.reads_unpacked = false;
}
