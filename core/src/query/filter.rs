//! Which bodies a query sees.

use crate::SoftBodyId;

/// Which soft bodies a query sees. By default it sees all, enabled or not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct QueryFilter {
    body: Option<SoftBodyId>,
    excluded_body: Option<SoftBodyId>,
    layer_mask: Option<u32>,
}

impl QueryFilter {
    /// Sees no body but this one.
    #[must_use]
    pub fn with_body(self, body: SoftBodyId) -> Self {
        Self { body: Some(body), ..self }
    }

    /// Leaves this body out, in place of any that was left out before.
    #[must_use]
    pub fn with_excluded_body(self, body: SoftBodyId) -> Self {
        Self { excluded_body: Some(body), ..self }
    }

    /// Sees only the bodies that are on one of these
    /// [layers](crate::SoftBodyCreationSettings::with_layers). By default it sees all, even those on no layer.
    #[must_use]
    pub fn with_layer_mask(self, mask: u32) -> Self {
        Self { layer_mask: Some(mask), ..self }
    }

    getters! {
        /// The only body that it sees.
        body: Option<SoftBodyId>;
        /// The body that it leaves out.
        excluded_body: Option<SoftBodyId>;
        /// The layers that it sees.
        layer_mask: Option<u32>;
    }

    pub(crate) fn admits(&self, body: SoftBodyId, layers: u32) -> bool {
        self.body.is_none_or(|only| only == body)
            && self.excluded_body != Some(body)
            && self.layer_mask.is_none_or(|mask| mask & layers != 0)
    }
}
