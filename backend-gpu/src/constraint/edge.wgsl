fn edge(corners: Corners, rest: f32) -> Linear {
    let along = corners[1].xyz - corners[0].xyz;
    let span = sqrt(dot(along, along));
    let directions = array(-along, along, vec3f(), vec3f());
    return Linear(span - rest, directions, span, corners[0].w + corners[1].w);
}
