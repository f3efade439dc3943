//! Museum catalogues: reading their tables, telling titles, artists and dates among their columns,
//! and joining their rows to pictures.

pub mod dates;
mod error;
mod join;
mod names;
mod record;
mod roles;
pub mod table;
pub mod text;

pub use dates::Span;
pub use error::Error;
pub use join::{Catalogue, Columns, Problem};
pub use record::{Caption, Record};
