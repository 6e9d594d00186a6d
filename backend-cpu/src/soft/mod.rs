//! Contact of soft bodies with themselves and each other. `pliant_core::internal::soft` gives the method.
//!
//! The stages are always all there, since a thread that comes late cannot know which the others needed.
//! Their items look at the hall, and may find nothing to do.

mod boxes;
mod contacts;
mod hall;
mod kernel;
mod search;
mod shape;
mod solve;
mod sweep;
mod tangle;

use parking_lot::{Mutex, RwLock};
use pliant_core::internal::{Attendee, Exemption, Meeting};

use crate::lanes::Lanes;
use crate::scheduler::Crew;
use crate::solver::Member;
use contacts::Contacts;
use hall::Hall;
use search::Pairs;
use sweep::Sweeper;

/// The most parts that the pairs are in. It decides the order of sums, so threads have no say in it.
const MOST_SHARES: usize = 128;

/// Working memory for one island's meetings.
pub(crate) struct Gathering {
    /// Only a stage of one item writes it.
    hall: RwLock<Hall>,
    shares: Vec<Mutex<Share>>,
}

impl Default for Gathering {
    fn default() -> Self {
        Self {
            hall: RwLock::default(),
            shares: (0..MOST_SHARES).map(|_| Mutex::default()).collect(),
        }
    }
}

/// What one item of a stage finds.
#[derive(Default)]
struct Share {
    pairs: Pairs,
    sweeper: Sweeper,
    contacts: Contacts,
}

/// An island's meetings.
#[derive(Clone, Copy)]
pub(crate) struct Agenda<'a> {
    pub meetings: &'a [Meeting],
    /// Of all the step's.
    pub exemptions: &'a [Exemption],
    pub attendees: &'a [Attendee],
    /// The most in a substep.
    pub rounds: u32,
}

impl Gathering {
    /// How many items its widest stage has, for attendees of so many vertices.
    pub fn shares(vertices: usize) -> usize {
        vertices.div_ceil(512).min(MOST_SHARES)
    }

    /// Call this once the attendees are at their new origins.
    pub fn open<'a>(&self, attendees: impl Iterator<Item = Member<'a>> + Clone, agenda: Agenda) {
        self.hall.write().open(attendees, agenda);
        self.shares.iter().for_each(|share| share.lock().pairs.clear());
    }

    /// Call this once colliders have had their say in a substep.
    pub fn solve<'a, L: Lanes>(
        &self,
        attendees: impl Iterator<Item = Member<'a>> + Clone,
        agenda: Agenda,
        crew: &mut Crew,
    ) {
        let vertices: usize = attendees.clone().map(|own| own.body.layout.vertex_count()).sum();
        let shares = &self.shares[..Self::shares(vertices)];
        crew.once(|| {
            let hall = &mut *self.hall.write();
            hall.begin_substep(attendees.clone());
            hall.refit::<L>();
        });
        for round in 1..=agenda.rounds {
            let is_first = round == 1;
            crew.stage(shares.len(), |index| {
                let (hall, mut share) = (self.hall.read(), shares[index].lock());
                if hall.seats.iter().any(|seat| seat.has_strayed) {
                    share.pairs.search::<L>(&hall, agenda, [index, shares.len()]);
                }
                if is_first || hall.hot_count > 0 {
                    share.sweep::<L>(&hall, agenda, is_first);
                }
            });
            crew.once(|| {
                let hall = &mut *self.hall.write();
                if is_first || hall.hot_count > 0 {
                    hall.solve::<L>(shares, attendees.clone(), agenda, is_first);
                }
                if round < agenda.rounds {
                    hall.refit::<L>();
                }
            });
        }
    }

    /// Leaves the findings with the attendees.
    pub fn close<'a>(&self, attendees: impl Iterator<Item = Member<'a>>, first_meeting: usize) {
        self.hall.write().close(attendees, first_meeting);
    }
}
