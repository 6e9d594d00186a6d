// A body's tiles, as layout.rs packs them. Addresses are relative to the body's shape.

struct Tile {
    // Where its list of slots is. `NONE` if they are consecutive from `first_slot`.
    slots: u32,
    first_slot: u32,
    count: u32,
    waves: u32,
    wave_count: u32,
    first_lambda: u32,
}

// How many tiles the first phase has. They cover every vertex once.
fn tile_count(body: Body) -> u32 {
    return shapes[body.shape];
}

// Tiles are numbered through all phases.
fn tile_of(body: Body, number: u32) -> Tile {
    let at = body.shape + 1u + TILE_WORDS * number;
    return Tile(
        shapes[at], shapes[at + 1u], shapes[at + 2u],
        shapes[at + 3u], shapes[at + 4u], shapes[at + 5u],
    );
}

fn slot_in(body: Body, tile: Tile, index: u32) -> u32 {
    if tile.slots == NONE {
        return tile.first_slot + index;
    }
    return shapes[body.shape + tile.slots + index];
}

fn parity_offset(body: Body, substep: u32) -> u32 {
    return (substep & 1u) * body.odd_offset;
}

// Undoes the step for every `stride`th tetrahedron from `first` on.
fn restore_strains(body: Body, first: u32, stride: u32) {
    for (var index = first; index < body.strain_count; index += stride) {
        points[body.first_strain + index] = scratch[body.saved_strains + 2u * index];
        velocities[body.first_strain + index] = scratch[body.saved_strains + 2u * index + 1u];
    }
}
