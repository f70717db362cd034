//! The reader through its public interface, on reports made up without a browser.

mod budget;
mod identity;
mod pages;
mod properties;
mod rendering;
mod targets;
mod views;
