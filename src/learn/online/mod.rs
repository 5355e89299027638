//! Online EM: a model that follows its source.

mod adaptation;
mod adapter;
mod ageing;
mod capture;
mod restless;
mod score;
mod window;

pub use adaptation::Adaptation;
pub use adapter::Adapter;
pub(crate) use ageing::Ageing;
