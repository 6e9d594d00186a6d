// Applies the user's edits, as plan/edits.rs packs them: a thread for each vertex of a run.

const SETS_POSITION = 0x80000000u;
const KEEPS_VELOCITY = 0x40000000u;

@compute @workgroup_size(THREADS)
fn edit(group: Group, @builtin(local_invocation_index) lane: u32) {
    if job_number(group) >= dispatch.job_count {
        return;
    }
    let job = dispatch.first_job + 2u * job_number(group);
    let run = lists[job];
    if lane >= run.y {
        return;
    }
    let vertex = run.x + lane;
    let entry = find_entry(Span(run.z, run.w), 2u, lane);
    if entry == NONE {
        if points[vertex].w > 0.0 {
            velocities[vertex] += list_floats(job + 1u);
        }
        return;
    }
    let flags = lists[entry].w;
    let change = list_floats(entry + 1u);
    let position = select(points[vertex].xyz, list_floats(entry).xyz, (flags & SETS_POSITION) != 0u);
    let kept = select(vec3f(), velocities[vertex].xyz, (flags & KEEPS_VELOCITY) != 0u);
    points[vertex] = vec4(position, change.w);
    velocities[vertex] = vec4(kept + change.xyz, 0.0);
}
