//! What an org says about its objects, and a job's columns checked against that.

mod binding;
mod catalog;
mod describe;
pub(crate) mod id;
mod stored;

pub(crate) use binding::{Binding, Column, Parent};
pub(crate) use catalog::Catalog;
pub(crate) use describe::{FieldInfo, FieldType, Object, is_api_name};
