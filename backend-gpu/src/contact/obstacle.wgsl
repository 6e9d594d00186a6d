// Obstacles (collider sub-shapes in a body's frame) as obstacle.rs packs them, and their nearest points. Those
// points are in the obstacle's own frame.

struct Nearest {
    // Negative inside.
    distance: f32,
    normal: vec3f,
    // The triangle's material, or `NO_MATERIAL`.
    material: vec3f,
}

const NO_MATERIAL = vec3(-1.0);

fn obstacle_at(body: Body, index: u32) -> Obstacle {
    return read_obstacle(body.obstacles.first, index);
}

// The first obstacle from `first` on that comes within `margin` of a point in this step. It tests only
// bounding spheres, so that many far obstacles cost little.
fn next_obstacle(body: Body, first: u32, point: vec3f, margin: f32) -> u32 {
    var index = first;
    for (; index < body.obstacles.count; index++) {
        let obstacle = obstacle_at(body, index);
        if distance(point, obstacle.centre) <= obstacle.extent + margin {
            break;
        }
    }
    return index;
}

fn friction_scale_of(body: Body, slot: u32) -> f32 {
    if body.friction_scales == NONE {
        return 1.0;
    }
    return bitcast<f32>(shapes[body.friction_scales + slot]);
}

// Combines a body's material with an obstacle's, or with its triangle's if that has one.
fn contact_material_on(body: Body, slot: u32, obstacle: Obstacle, material: vec3f) -> vec3f {
    let scale = friction_scale_of(body, slot);
    if material.x < 0.0 {
        return vec3(obstacle.contact_material.xy * scale, obstacle.contact_material.z);
    }
    let restitution = select(max(body.contact_material.z, material.z), 0.0, body.contact_material.z < 0.0);
    return vec3(sqrt(body.contact_material.xy) * sqrt(material.xy) * scale, restitution);
}

// The kernels that solve constraints leave hulls and meshes to others, which keeps them small.
fn nearest_on_obstacle(obstacle: Obstacle, point: vec3f, reach: f32) -> Nearest {
    let size = obstacle.size;
    if obstacle.geometry == SPHERE {
        return nearest_on_ball(point, size.x, vec3(0.0, 1.0, 0.0));
    } else if obstacle.geometry == CAPSULE {
        let slant = length(point.xz) * size.z / sqrt(1.0 - size.z * size.z);
        let height = max(min(point.y - slant, size.y), -size.y);
        return nearest_on_ball(point - vec3(0.0, height, 0.0), size.x - size.z * height, vec3(1.0, 0.0, 0.0));
    } else if obstacle.geometry == CUBOID {
        return nearest_on_cuboid(point, size);
    } else if obstacle.geometry == CYLINDER {
        // Any cut through its axis is a rectangle.
        let round = nearest_on_ball(vec3(point.x, 0.0, point.z), 0.0, vec3(1.0, 0.0, 0.0));
        var cut = nearest_on_cuboid(vec3(round.distance, point.y, 0.0), vec3(size.xy, HUGE));
        cut.normal = round.normal * cut.normal.x + vec3(0.0, cut.normal.y, 0.0);
        return cut;
    } else if MEETS_TRIANGLES && obstacle.geometry >= HULL {
        return nearest_within_reach(obstacle, point, reach);
    }
    return Nearest(point.y, vec3(0.0, 1.0, 0.0), NO_MATERIAL);
}

// At the very centre, the normal is `fallback`.
fn nearest_on_ball(offset: vec3f, radius: f32, fallback: vec3f) -> Nearest {
    return Nearest(length(offset) - radius, direction_or(offset, fallback), NO_MATERIAL);
}

fn nearest_on_cuboid(position: vec3f, half_extents: vec3f) -> Nearest {
    // Mirrored into the corner where all coordinates are positive.
    let beyond = abs(position) - half_extents;
    var face = vec4(0.0, 1.0, 0.0, beyond.y);
    if beyond.x > face.w {
        face = vec4(1.0, 0.0, 0.0, beyond.x);
    }
    if beyond.z > face.w {
        face = vec4(0.0, 0.0, 1.0, beyond.z);
    }
    let outside = nearest_on_ball(max(beyond, vec3f()), 0.0, face.xyz);
    let normal = select(outside.normal, -outside.normal, position < vec3f());
    return Nearest(outside.distance + min(face.w, 0.0), normal, NO_MATERIAL);
}
