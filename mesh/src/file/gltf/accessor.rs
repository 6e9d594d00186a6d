//! Typed arrays in glTF buffers: packed, interleaved or sparse.

use super::buffers::Buffers;
use super::document::{Accessor, Document, Sparse, item};
use crate::file::error::{ParseError, Result, quoted};
use crate::file::limit::{ELEMENTS, VERTICES};
use crate::file::scalar::{ByteOrder, Scalar};

pub(super) struct Accessors<'a> {
    pub document: &'a Document,
    buffers: Buffers<'a>,
    file_bytes: usize,
    /// Primitives may share accessors, so the file's length does not bound what is read.
    elements_left: usize,
}

impl<'a> Accessors<'a> {
    pub fn new(document: &'a Document, buffers: Buffers<'a>, file_bytes: usize) -> Self {
        Self { document, buffers, file_bytes, elements_left: VERTICES.max + 3 * ELEMENTS.max }
    }

    pub fn positions(&mut self, index: usize) -> Result<Vec<[f64; 3]>> {
        self.read(index, "VEC3", VERTICES.max)
    }

    pub fn indices(&mut self, index: usize) -> Result<Vec<f64>> {
        self.read::<1>(index, "SCALAR", 3 * ELEMENTS.max).map(Vec::into_flattened)
    }

    fn read<const N: usize>(
        &mut self,
        index: usize,
        of: &str,
        limit: usize,
    ) -> Result<Vec<[f64; N]>> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        let values = match accessor.count {
            _ if accessor.r#type != of => {
                Err(format!("expected the type {of}, found {}", quoted(&accessor.r#type)).into())
            }
            count if count > limit => Err(format!("{count} is over the limit of {limit}").into()),
            count if count > self.elements_left => {
                Err(ParseError::new("the meshes together are over the limits"))
            }
            count => {
                self.elements_left -= count;
                self.values(accessor)
            }
        };
        values.map_err(|error| error.within(format_args!("accessor {index}")))
    }

    fn values<const N: usize>(&self, accessor: &Accessor) -> Result<Vec<[f64; N]>> {
        let &Accessor { buffer_view, byte_offset, count, ref sparse, .. } = accessor;
        let (scalar, one) = component(accessor.component_type)?;
        let mut values = match buffer_view {
            Some(view) => self.array(view, byte_offset, scalar, count)?,
            // No data backs this count, so the file's length bounds it instead.
            None if sparse.is_some() && count <= self.file_bytes => vec![[0.0; N]; count],
            None => return Err(format!("its {count} elements have no buffer view").into()),
        };
        if let Some(Sparse { count, indices, values: changes }) = sparse {
            if *count > values.len() {
                return Err(format!("{count} of its {} elements are sparse", values.len()).into());
            }
            let (of, _) = component(indices.component_type)?;
            let targets = self.array(indices.buffer_view, indices.byte_offset, of, *count)?;
            let changes = self.array(changes.buffer_view, changes.byte_offset, scalar, *count)?;
            for ([target], change) in targets.into_iter().zip(changes) {
                let value = values.get_mut(target as usize).filter(|_| target >= 0.0);
                *value.ok_or_else(|| format!("sparse index {target} is out of range"))? = change;
            }
        }
        if accessor.normalized && scalar != Scalar::F32 {
            values
                .as_flattened_mut()
                .iter_mut()
                .for_each(|value| *value = (*value / one).max(-1.0));
        }
        Ok(values)
    }

    fn array<const N: usize>(
        &self,
        index: usize,
        offset: usize,
        scalar: Scalar,
        count: usize,
    ) -> Result<Vec<[f64; N]>> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let buffer = self.buffers.get(view.buffer)?;
        let bytes = buffer.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length));
        let bytes = bytes.ok_or_else(|| {
            format!("buffer view {index} ends after the {} bytes of its buffer", buffer.len())
        })?;
        let size = N * scalar.size();
        let stride = view.byte_stride.filter(|&stride| stride > 0).unwrap_or(size);
        if stride < size {
            return Err(
                format!("a stride of {stride} bytes is less than an element's {size}").into()
            );
        }
        let elements = bytes.get(offset..).unwrap_or_default().windows(size).step_by(stride);
        if elements.len() < count {
            let held = elements.len();
            return Err(format!("buffer view {index} holds {held} elements, not {count}").into());
        }
        let decode = |bytes: &[u8]| {
            std::array::from_fn(|i| scalar.decode(&bytes[i * scalar.size()..], ByteOrder::Little))
        };
        Ok(elements.take(count).map(decode).collect())
    }
}

/// A component type, and the value that stands for 1 where it is normalised.
fn component(code: u32) -> Result<(Scalar, f64)> {
    Ok(match code {
        5120 => (Scalar::I8, i8::MAX.into()),
        5121 => (Scalar::U8, u8::MAX.into()),
        5122 => (Scalar::I16, i16::MAX.into()),
        5123 => (Scalar::U16, u16::MAX.into()),
        5125 => (Scalar::U32, u32::MAX.into()),
        5126 => (Scalar::F32, 1.0),
        _ => return Err(ParseError::new(format!("{code} is not a component type"))),
    })
}
