//! What comes back from a step besides the reports: where it is, and how it is read.

use glam::Vec3;
use pliant_core::backend::Step;
use pliant_core::internal::{self, ChainOutcome, MAX_RECORDS, Results, RigidOutcome, Touch};

use super::coupling::OUTCOME_VECTORS;
use super::data::{BodyPairs, Plan, Planned, ResultsLayout};
use crate::records::NONE;

/// The size of one vertex's contact records.
pub(super) const RECORD_VECTORS: usize = 3 * MAX_RECORDS;

impl ResultsLayout {
    pub(super) fn new(step: &Step) -> Self {
        let (coupling, bodies) =
            (internal::coupling(step), || step.islands().flat_map(|island| island.bodies()));
        let outcomes = 2 * bodies().count();
        let first_ball_joint = outcomes
            + OUTCOME_VECTORS * coupling.rigids.iter().filter(|rigid| rigid.mass > 0.0).count();
        let first_node = first_ball_joint + coupling.ball_joints.len();
        let strains = first_node + coupling.chain_nodes.len();
        let first_record = strains + bodies().map(internal::measured_groups).sum::<usize>();
        let reporting = bodies().filter(|&body| internal::reports_contacts(body));
        let records = reporting.map(|body| {
            let [vertices, obstacles] = internal::sizes(body);
            vertices
                * (RECORD_VECTORS * obstacles.min(1) + usize::from(internal::is_participant(body)))
        });
        let body_pairs = bodies().map(|body| internal::sizes(body)[1]).sum();
        Self {
            outcomes,
            ball_joint_impulses: first_ball_joint..first_node,
            chain_nodes: first_node..strains,
            strains,
            records: first_record..first_record,
            vectors: first_record + records.sum::<usize>(),
            words: body_pairs + BodyPairs::reported_words(coupling),
            body_pairs,
        }
    }
}

impl Plan {
    /// Reads the rigid bodies, ball joints, chains and strains from the fetched `vectors`.
    pub fn read_coupling(&self, vectors: &[[f32; 4]], results: &mut Results) {
        let outcomes = vectors[self.results.outcomes..].as_chunks::<OUTCOME_VECTORS>().0;
        for (&rigid, [moved, turn, linear, angular, pinch]) in self.dynamic.iter().zip(outcomes) {
            if moved[3] != 0.0 {
                let (moved, gained) = (xyz(moved), [linear, angular].map(xyz));
                results.rigids.push((
                    rigid,
                    RigidOutcome { moved, turn: *turn, gained, pinch_normal: xyz(pinch) },
                ));
            }
        }
        let impulses = &vectors[self.results.ball_joint_impulses.clone()];
        results.ball_joint_impulses.extend(impulses.iter().map(xyz));
        let groups = self.sampled.iter().zip(&vectors[self.results.strains..]);
        results.strains.extend(groups.map(|(&(slot, _), &[sum, max, ..])| (slot, [sum, max])));
        let outcome = |vector| ChainOutcome { impulse: xyz(vector), tension: vector[3] };
        results.chain_nodes.extend(vectors[self.results.chain_nodes.clone()].iter().map(outcome));
    }
}

impl Planned {
    /// Reads what a body of `vertices` touched. Its points are relative to `origin`.
    pub fn read_contacts(
        &self,
        (vectors, touches): (&[[f32; 4]], &[u32]),
        vertices: usize,
        origin: [f64; 3],
        results: &mut Results,
    ) {
        let words = (0..self.record.obstacles.count).zip(&touches[self.record.touched as usize..]);
        let touched = words.filter(|(_, word)| **word != 0);
        results.touches.extend(touched.map(|(index, _)| (self.slot, index)));
        if self.record.records == NONE {
            return;
        }
        let records = &vectors[self.record.records as usize..][..RECORD_VECTORS * vertices];
        let records = records.as_chunks::<3>().0.iter().enumerate();
        for (index, record) in records.filter(|(_, record)| record[0][3] > 0.0) {
            let (slot, obstacle) = ((index / MAX_RECORDS) as u32, record[0][3] as u32 - 1);
            let [point, normal, impulse] = record.each_ref().map(xyz);
            let touch = Touch { slot, obstacle, point, normal, impulse };
            results.contacts.push((self.slot, touch.seen_from_world(origin)));
        }
    }
}

fn xyz(vector: &[f32; 4]) -> Vec3 {
    Vec3::from_slice(vector)
}
