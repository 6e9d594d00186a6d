//! All that lasts from step to step: bodies, their layouts, and the pools that hold them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use pliant_core::backend::{self, BodySlot, Edit, NewBody};
use pliant_core::internal::identity;
use pliant_core::{Error, SoftBodySharedSettings};

use crate::body::Body;
use crate::buffer::Pool;
use crate::contact::LeafShapes;
use crate::device::Device;
use crate::host_copy::HostCopy;
use crate::layout::Layout;
use crate::output::Output;
use crate::soft::pack_topology;
use crate::surface::{Surface, pack_patches};

pub(crate) struct Store {
    /// Points and velocities.
    pub vertices: Pool<[f32; 4], 2>,
    pub shapes: Pool<u32, 1>,
    /// Faces, the shapes of colliders, and the vertex orders of outputs.
    pub surfaces: Pool<u32, 1>,
    pub leaf_shapes: LeafShapes,
    /// The slots of the bodies that have edits waiting.
    pub edited: BTreeSet<usize>,
    /// By slot.
    pub outputs: BTreeMap<usize, Output>,
    /// By slot.
    bodies: Vec<Option<Body>>,
    /// By the identity of the shared settings, which the layout keeps alive.
    layouts: HashMap<usize, Layout>,
    last_version: u64,
}

impl Store {
    pub fn new(device: &Device) -> Self {
        Self {
            vertices: Pool::new("the vertices", device),
            shapes: Pool::new("the constraints", device),
            surfaces: Pool::new("the faces and colliders", device),
            leaf_shapes: LeafShapes::default(),
            edited: BTreeSet::new(),
            outputs: BTreeMap::new(),
            bodies: Vec::new(),
            layouts: HashMap::new(),
            last_version: 0,
        }
    }

    pub fn body(&self, slot: usize) -> Result<&Body, Error> {
        self.bodies.get(slot).and_then(Option::as_ref).ok_or_else(|| no_body(slot))
    }

    pub fn body_mut(&mut self, slot: usize) -> Result<&mut Body, Error> {
        self.bodies.get_mut(slot).and_then(Option::as_mut).ok_or_else(|| no_body(slot))
    }

    pub fn layout(&self, body: &Body) -> &Layout {
        &self.layouts[&body.shape]
    }

    pub fn next_version(&mut self) -> u64 {
        self.last_version += 1;
        self.last_version
    }

    pub fn add(&mut self, device: &mut Device, slot: BodySlot, new: &NewBody) -> Result<(), Error> {
        device.ensure_alive()?;
        let (shape, host_copy) =
            (identity(new.shared_settings()), HostCopy::new(new, self.next_version()));
        let vertices = self.vertices.store(device, [&host_copy.points, &host_copy.velocities])?;
        let layout = match self.layouts.remove(&shape) {
            Some(layout) => layout,
            None => Layout::upload(new.shared_settings(), &mut self.shapes, device)
                .inspect_err(|_| self.vertices.free(vertices.clone()))?,
        };
        self.layouts.insert(shape, Layout { users: layout.users + 1, ..layout });
        if self.bodies.len() <= slot.index() {
            self.bodies.resize_with(slot.index() + 1, || None);
        }
        self.bodies[slot.index()] = Some(Body::new(shape, vertices, host_copy));
        Ok(())
    }

    /// Keeps the layout and the output, if the body keeps its shape. If it fails, the body is gone.
    pub fn replace(
        &mut self,
        device: &mut Device,
        slot: BodySlot,
        new: &NewBody,
    ) -> Result<(), Error> {
        let (index, shape) = (slot.index(), self.body(slot.index())?.shape);
        if shape != identity(new.shared_settings()) {
            self.remove(index)?;
            return self.add(device, slot, new);
        }
        let host_copy = HostCopy::new(new, self.next_version());
        let places = self.body(index)?.places.clone();
        let written = device.ensure_alive().and_then(|()| {
            let contents = [&host_copy.points[..], &host_copy.velocities];
            self.vertices.overwrite(device, places.start, contents)
        });
        let body = self.body_mut(index)?;
        *body = Body { pair_capacity: body.pair_capacity, ..Body::new(shape, places, host_copy) };
        // This makes the next step write the body's output, even if it sleeps.
        self.edited.insert(index);
        written.or_else(|error| self.remove(index).and(Err(error)))
    }

    /// Its ranges can be used again at once, since writes queue up behind a running step.
    pub fn remove(&mut self, slot: usize) -> Result<(), Error> {
        let body = self.bodies.get_mut(slot).and_then(Option::take).ok_or_else(|| no_body(slot))?;
        self.vertices.free(body.places);
        self.edited.remove(&slot);
        self.remove_output(slot);
        let Some(layout) = self.layouts.remove(&body.shape) else { return Ok(()) };
        if layout.users > 1 {
            self.layouts.insert(body.shape, Layout { users: layout.users - 1, ..layout });
        } else {
            self.shapes.free(layout.words);
            let all = [layout.surface.map(|faces| faces.words), layout.patches, layout.topology];
            all.into_iter().flatten().for_each(|words| self.surfaces.free(words));
        }
        Ok(())
    }

    pub fn edit(&mut self, slot: usize, edit: Edit) -> Result<(), Error> {
        let body =
            self.bodies.get_mut(slot).and_then(Option::as_mut).ok_or_else(|| no_body(slot))?;
        let slot_of_vertex = &self.layouts[&body.shape].schedule().slot_of_vertex;
        body.edits.add(edit, |vertex| {
            let slot = slot_of_vertex[vertex as usize];
            (slot, body.host_copy.points[slot as usize][3])
        })?;
        self.edited.insert(slot);
        Ok(())
    }

    /// Call this once all edits have been submitted.
    pub fn retire_edits(&mut self) -> Result<(), Error> {
        for slot in std::mem::take(&mut self.edited) {
            let version = self.next_version();
            self.body_mut(slot)?.retire_edits(version);
        }
        Ok(())
    }

    /// Reads a body's host copy, however old that is.
    pub fn read(&self, slot: usize, output: backend::Output) -> Result<(), Error> {
        let body = self.body(slot)?;
        body.host_copy.read(&body.edits, &self.layout(body).schedule().slot_of_vertex, output)
    }

    /// Readies a body's host copy for reading once the device is lost. Edits of a later state do not fit it.
    pub fn salvage(&mut self, slot: usize) -> Result<&Self, Error> {
        let body = self.body_mut(slot)?;
        if !body.has_current_copy() {
            body.host_copy.apply_masses(&std::mem::take(&mut body.edits));
        }
        Ok(self)
    }

    /// A body's faces, which are uploaded if no body of its shape has needed them before.
    pub fn surface(&mut self, device: &mut Device, slot: usize) -> Result<Surface, Error> {
        let shape = self.body(slot)?.shape;
        let layout = self.layouts.get_mut(&shape).ok_or_else(|| no_body(slot))?;
        let surface = match layout.surface.take() {
            Some(surface) => surface,
            None => Surface::upload(&layout.shared, &mut self.surfaces, device)?,
        };
        Ok(layout.surface.insert(surface).clone())
    }

    /// Where a body's patches are. They are uploaded on first use.
    pub fn patches(&mut self, device: &mut Device, slot: usize) -> Result<u32, Error> {
        self.upload_once(device, slot, |layout| &mut layout.patches, pack_patches)
    }

    /// Where a body's soft-contact topology is. It is uploaded on first use.
    pub fn topology(&mut self, device: &mut Device, slot: usize) -> Result<u32, Error> {
        self.upload_once(device, slot, |layout| &mut layout.topology, pack_topology)
    }

    fn upload_once(
        &mut self,
        device: &mut Device,
        slot: usize,
        kept: fn(&mut Layout) -> &mut Option<Range<u32>>,
        pack: fn(&SoftBodySharedSettings) -> Vec<u32>,
    ) -> Result<u32, Error> {
        let shape = self.body(slot)?.shape;
        let layout = self.layouts.get_mut(&shape).ok_or_else(|| no_body(slot))?;
        let words = match kept(layout).take() {
            Some(words) => words,
            None => self.surfaces.store(device, [&pack(&layout.shared)])?,
        };
        Ok(kept(layout).insert(words).start)
    }

    pub fn remove_output(&mut self, slot: usize) {
        if let Some(output) = self.outputs.remove(&slot) {
            self.surfaces.free(output.slots);
        }
    }
}

fn no_body(slot: usize) -> Error {
    Error::Backend(format!("there is no body in slot {slot}"))
}
