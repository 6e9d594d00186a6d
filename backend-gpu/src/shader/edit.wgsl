// Applies the user's edits, as plan/edits.rs packs them: a thread for each vertex or rod of a run.

fn edit(job_index: u32, lane: u32) {
    let job = dispatch.first_job + 3u * job_index;
    let run = lists[job];
    if lane >= run.y {
        return;
    }
    let is_rod = (lists[job + 1u].w & IS_RODS) != 0u;
    let turn = list_floats(job + 2u);
    let old = points[run.x + lane];
    var point = vec4(rotated(turn, old.xyz), old.w);
    if is_rod {
        point = product(turn, old);
    }
    var velocity = select(rotated(turn, velocities[run.x + lane].xyz), vec3f(), (lists[job + 1u].w & STOPS) != 0u);

    let entry = find_entry(Span(run.z, run.w), 2u, lane);
    if entry != NONE {
        let flags = lists[entry].w;
        let change = list_floats(entry + 1u);
        point = vec4(select(point.xyz, list_floats(entry).xyz, (flags & SETS_POSITION) != 0u), change.w);
        velocity = select(vec3f(), velocity, (flags & KEEPS_VELOCITY) != 0u) + change.xyz;
    } else if !is_rod && point.w > 0.0 {
        velocity += list_floats(job + 1u).xyz;
    }
    points[run.x + lane] = point;
    velocities[run.x + lane] = vec4(velocity, 0.0);
}
