//! What comes back from a step besides the reports: where it is, and how it is read.

use glam::Vec3;
use pliant_core::backend::Step;
use pliant_core::internal::{self, ChainOutcome, Findings, MOST_RECORDS, RigidOutcome, Touch};

use super::coupling::OUTCOME_VECTORS;
use super::data::{FindingsLayout, Meetings, Plan, Planned};
use crate::records::NONE;

/// Of the contact records of one vertex.
pub(super) const RECORD_VECTORS: usize = 3 * MOST_RECORDS;

impl FindingsLayout {
    pub(super) fn new(step: &Step) -> Self {
        let (coupling, bodies) =
            (internal::coupling(step), || step.islands().flat_map(|island| island.bodies()));
        let outcomes = 2 * bodies().count();
        let first_tie = outcomes
            + OUTCOME_VECTORS * coupling.rigids.iter().filter(|rigid| rigid.mass > 0.0).count();
        let first_node = first_tie + coupling.ties.len();
        let strains = first_node + coupling.chain_nodes.len();
        let first_record = strains + bodies().map(internal::measured_groups).sum::<usize>();
        let reporting = bodies().filter(|&body| internal::reports_contacts(body));
        let records = reporting.map(|body| {
            let [vertices, obstacles] = internal::sizes(body);
            vertices
                * (RECORD_VECTORS * obstacles.min(1) + usize::from(internal::is_attendee(body)))
        });
        let meetings = bodies().map(|body| internal::sizes(body)[1]).sum();
        Self {
            outcomes,
            tie_impulses: first_tie..first_node,
            chain_nodes: first_node..strains,
            strains,
            records: first_record..first_record,
            vectors: first_record + records.sum::<usize>(),
            words: meetings + Meetings::reported_words(coupling),
            meetings,
        }
    }
}

impl Plan {
    /// Reads the rigids, ties, chains and strains from the fetched `vectors`.
    pub fn read_coupling(&self, vectors: &[[f32; 4]], findings: &mut Findings) {
        let outcomes = vectors[self.findings.outcomes..].as_chunks::<OUTCOME_VECTORS>().0;
        for (&rigid, [moved, turn, linear, angular]) in self.dynamic.iter().zip(outcomes) {
            if moved[3] != 0.0 {
                let outcome = RigidOutcome {
                    moved: xyz(moved),
                    turn: *turn,
                    gained: [linear, angular].map(xyz),
                };
                findings.rigids.push((rigid, outcome));
            }
        }
        findings.tie_impulses.extend(vectors[self.findings.tie_impulses.clone()].iter().map(xyz));
        let groups = self.sampled.iter().zip(&vectors[self.findings.strains..]);
        findings
            .strains
            .extend(groups.map(|(&(slot, _), &[sum, largest, ..])| (slot, [sum, largest])));
        let outcome = |vector| ChainOutcome { impulse: xyz(vector), tension: vector[3] };
        findings.chain_nodes.extend(vectors[self.findings.chain_nodes.clone()].iter().map(outcome));
    }
}

impl Planned {
    /// Reads what a body of `vertices` touched. Its points are relative to `origin`.
    pub fn read_contacts(
        &self,
        (vectors, touches): (&[[f32; 4]], &[u32]),
        vertices: usize,
        origin: [f64; 3],
        findings: &mut Findings,
    ) {
        let touched =
            (0..self.record.obstacles.count).zip(&touches[self.record.touched as usize..]);
        findings
            .touches
            .extend(touched.filter(|(_, word)| **word != 0).map(|(index, _)| (self.slot, index)));
        if self.record.records == NONE {
            return;
        }
        let records =
            vectors[self.record.records as usize..][..RECORD_VECTORS * vertices].as_chunks().0;
        for (index, [point, normal, impulse]) in
            records.iter().enumerate().filter(|(_, record)| record[0][3] > 0.0)
        {
            let (slot, obstacle) = ((index / MOST_RECORDS) as u32, point[3] as u32 - 1);
            let touch = Touch {
                slot,
                obstacle,
                point: xyz(point),
                normal: xyz(normal),
                impulse: xyz(impulse),
            };
            findings.contacts.push((self.slot, touch.seen_from_world(origin)));
        }
    }
}

fn xyz(vector: &[f32; 4]) -> Vec3 {
    Vec3::from_slice(vector)
}
