//! The page and templates of Scopeboard. Internal: no promise of stability.
