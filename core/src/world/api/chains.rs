//! The lengths and tensions of chains.

use crate::world::state::Link;
use crate::{Backend, Chain, Element, Error, SoftBodyId, World};

impl<B: Backend> World<B> {
    /// The mean tension in each link of a chain during the last step, in N. It is negative in a link
    /// that pushed.
    #[doc(alias = "cable")]
    pub fn chain_tensions(&self, body: SoftBodyId, chain: u32) -> Result<Vec<f32>, Error> {
        Ok(self.links(body, chain)?.iter().map(|link| link.tension).collect())
    }

    /// The sum of the rest lengths of a chain's links, as they were last set, in m.
    pub fn chain_length(&self, body: SoftBodyId, chain: u32) -> Result<f32, Error> {
        Ok(total(self.links(body, chain)?) as f32)
    }

    /// Scales all links of a chain alike, so that they reach this total (m, above 0) smoothly during
    /// the next step. Masses and tethers stay as they are.
    #[doc(alias = "winch")]
    pub fn set_chain_length(
        &mut self,
        body: SoftBodyId,
        chain: u32,
        length: f32,
    ) -> Result<(), Error> {
        Element::at("chain", chain as usize).positive("length", length)?;
        let links = self.links(body, chain)?;
        if length == total(links) as f32 {
            return Ok(());
        }
        let scale = f64::from(length) / total(links);
        let lengths: Vec<_> =
            links.iter().map(|link| (f64::from(link.wanted) * scale) as f32).collect();
        self.set_chain_link_lengths(body, chain, &lengths)
    }

    /// Sets the rest length of each link of a chain (m, above 0), in the same way.
    pub fn set_chain_link_lengths(
        &mut self,
        body: SoftBodyId,
        chain: u32,
        lengths: &[f32],
    ) -> Result<(), Error> {
        let (element, count) = (Element::at("chain", chain as usize), lengths.len());
        let links = self.chain(body, chain)?.links();
        let fits = count == links.len();
        element.require(fits, "the number of lengths", count, "that of its links")?;
        lengths.iter().try_for_each(|&length| element.positive("the length of a link", length))?;
        let state = self.wake_mut(body)?;
        for (link, &length) in state.links[links].iter_mut().zip(lengths) {
            state.latched.has_new_targets |= std::mem::replace(&mut link.wanted, length) != length;
        }
        Ok(())
    }

    fn chain(&self, body: SoftBodyId, chain: u32) -> Result<&Chain, Error> {
        let chains = self.body(body)?.shared.chains();
        Element::at("chain", chain as usize).exists(chains.len())?;
        Ok(&chains[chain as usize])
    }

    pub(crate) fn links(&self, body: SoftBodyId, chain: u32) -> Result<&[Link], Error> {
        Ok(&self.body(body)?.links[self.chain(body, chain)?.links()])
    }
}

fn total(links: &[Link]) -> f64 {
    links.iter().map(|link| f64::from(link.wanted)).sum()
}
