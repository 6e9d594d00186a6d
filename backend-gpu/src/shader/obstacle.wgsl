// Signed distances and normals of collider shapes. plan/records.rs packs them.

const PLANE = 0u;
const SPHERE = 1u;
const CUBOID = 2u;
const CAPSULE = 3u;

struct Obstacle {
    geometry: u32,
    // A plane's normal and offset, a radius, half extents, or a radius and a half height.
    size: vec4f,
    centre: vec3f,
    axes: mat3x3f,
    friction: f32,
    restitution: f32,
}

struct Nearest {
    // Negative inside.
    distance: f32,
    normal: vec3f,
}

fn obstacle_at(body: Body, index: u32) -> Obstacle {
    let at = body.obstacles.first + 5u * index;
    let x = list_floats(at + 2u);
    let y = list_floats(at + 3u);
    let axes = mat3x3(x.xyz, y.xyz, list_floats(at + 4u).xyz);
    return Obstacle(lists[at].w, list_floats(at + 1u), list_floats(at).xyz, axes, x.w, y.w);
}

fn nearest_on_obstacle(obstacle: Obstacle, position: vec3f) -> Nearest {
    let offset = position - obstacle.centre;
    let size = obstacle.size;
    let up = obstacle.axes[1];
    var nearest = Nearest(dot(size.xyz, position) + size.w, size.xyz);
    if obstacle.geometry == SPHERE {
        nearest = nearest_on_ball(offset, size.x, up);
    } else if obstacle.geometry == CAPSULE {
        let height = max(min(dot(offset, up), size.y), -size.y);
        nearest = nearest_on_ball(offset - up * height, size.x, obstacle.axes[0]);
    } else if obstacle.geometry == CUBOID {
        nearest = nearest_on_cuboid(offset * obstacle.axes, size.xyz);
        nearest.normal = obstacle.axes * nearest.normal;
    }
    return nearest;
}

// At the very centre, the normal is `fallback`.
fn nearest_on_ball(offset: vec3f, radius: f32, fallback: vec3f) -> Nearest {
    let squared = dot(offset, offset);
    let span = sqrt(squared);
    return Nearest(span - radius, select(fallback, offset * (1.0 / span), squared > TINY));
}

fn nearest_on_cuboid(position: vec3f, half_extents: vec3f) -> Nearest {
    // Mirrored into the corner where all coordinates are positive.
    let beyond = abs(position) - half_extents;
    var face = Nearest(beyond.y, vec3(0.0, 1.0, 0.0));
    if beyond.x > face.distance {
        face = Nearest(beyond.x, vec3(1.0, 0.0, 0.0));
    }
    if beyond.z > face.distance {
        face = Nearest(beyond.z, vec3(0.0, 0.0, 1.0));
    }
    let outside = nearest_on_ball(max(beyond, vec3f()), 0.0, face.normal);
    let normal = select(outside.normal, -outside.normal, position < vec3f());
    return Nearest(outside.distance + min(face.distance, 0.0), normal);
}
